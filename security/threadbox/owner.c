// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - whom a file signals: proc
 */

#include <linux/fs.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "check.h"
#include "owner.h"

static bool is_own_process(struct pid *pid, bool group)
{
	struct task_struct *task = pid_task(pid, PIDTYPE_PID);

	return !group && task && same_thread_group(task, current);
}

/* A file's owner gets SIGIO, or any signal that F_SETSIG chooses. */
static int check_owner(int who, bool group)
{
	guard(rcu)();
	if (!who || is_own_process(find_vpid(who), group || who < 0))
		return 0;
	return tb_require(TB_PROC, "setown");
}

/**
 * tb_check_owner_ioctl() - judge an ioctl that chooses whom a socket signals
 * @arg: The ioctl's argument, which points to the id.
 *
 * Context: May sleep.
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check_owner_ioctl(unsigned long arg)
{
	int who;

	if (!tb_watched(TB_PROC))
		return 0;
	return get_user(who, (int __user *)arg) ?: check_owner(who, false);
}

static int hook_file_fcntl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct f_owner_ex owner;

	if (!tb_watched(TB_PROC))
		return 0;
	if (cmd == F_SETOWN)
		return check_owner(arg, false);
	if (cmd != F_SETOWN_EX)
		return 0;
	if (copy_from_user(&owner, (void __user *)arg, sizeof(owner)))
		return -EFAULT;
	return check_owner(owner.pid, owner.type == F_OWNER_PGRP);
}

/*
 * The checks above read user memory, which can change before the kernel reads it
 * again, and terminals pick an owner themselves. This hook sees the real owner,
 * under its lock, but cannot fail: it takes the owner away instead.
 */
static void hook_file_set_fowner(struct file *file)
{
	struct fown_struct *owner = file_f_owner(file);

	if (!tb_watched(TB_PROC))
		return;
	guard(rcu)();
	if (is_own_process(owner->pid, owner->pid_type >= PIDTYPE_PGID) ||
	    !tb_check_probe(TB_PROC, "setown"))
		return;
	put_pid(owner->pid);
	owner->pid = NULL;
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(file_fcntl, hook_file_fcntl),
	LSM_HOOK_INIT(file_set_fowner, hook_file_set_fowner),
};

void __init tb_add_owner_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
