// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - other tasks and identity: proc, threading and id
 */

#include <linux/binfmts.h>
#include <linux/compat.h>
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sockios.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "file_access.h"
#include "tasks.h"

#define CLONE_NAMESPACES \
	(CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | \
	 CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWTIME)

static int hook_task_alloc(struct task_struct *task, tb_clone_flags_t clone_flags)
{
	/* A worker is the kernel's idea, and inherits the whole sandbox. */
	if (task->flags & (PF_IO_WORKER | PF_USER_WORKER))
		return 0;
	if (clone_flags & CLONE_NAMESPACES)
		return tb_forbid("namespace");
	if (clone_flags & CLONE_THREAD)
		return tb_require(TB_THREADING, "thread");
	return tb_require(TB_PROC, "fork");
}

static int hook_bprm_creds_for_exec(struct linux_binprm *bprm)
{
	struct tb_request request = {
		.promise = TB_PROC,
		.access = TB_EXECUTE,
		.operation = "exec",
		.ask = tb_ask_program,
		.path = &bprm->file->f_path,
	};

	return tb_watched(TB_PROC) ? tb_check(&request) : 0;
}

static int reach(struct task_struct *target, const char *operation)
{
	return same_thread_group(target, current) ? 0 : tb_require(TB_PROC, operation);
}

static int hook_task_kill(struct task_struct *target, struct kernel_siginfo *info, int sig,
			  const struct cred *cred)
{
	/* With @cred it is sent for someone else. At exit, children get the signal they chose. */
	if (cred || current->flags & PF_EXITING || !in_task())
		return 0;
	return reach(target, "signal");
}

static int hook_task_setnice(struct task_struct *target, int nice)
{
	return reach(target, "setpriority");
}

static int hook_task_setioprio(struct task_struct *target, int ioprio)
{
	return reach(target, "ioprio_set");
}

static int hook_task_setscheduler(struct task_struct *target)
{
	return reach(target, "schedule");
}

static int hook_task_setrlimit(struct task_struct *target, unsigned int resource,
			       struct rlimit *limit)
{
	return reach(target, "prlimit");
}

static int hook_task_setpgid(struct task_struct *target, pid_t pgid)
{
	return reach(target, "setpgid");
}

static int hook_task_movememory(struct task_struct *target)
{
	return reach(target, "move_pages");
}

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

int tb_check_owner_ioctl(unsigned int cmd, unsigned long arg)
{
	int who;

	if ((cmd != FIOSETOWN && cmd != SIOCSPGRP) || !tb_watched(TB_PROC))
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

/* Daemons set ids that they already have; that changes nothing and needs nothing. */
static int hook_task_fix_setuid(struct cred *new, const struct cred *old, int flags)
{
	if (uid_eq(new->uid, old->uid) && uid_eq(new->euid, old->euid) &&
	    uid_eq(new->suid, old->suid) && uid_eq(new->fsuid, old->fsuid))
		return 0;
	return tb_require(TB_ID, "setuid");
}

static int hook_task_fix_setgid(struct cred *new, const struct cred *old, int flags)
{
	if (gid_eq(new->gid, old->gid) && gid_eq(new->egid, old->egid) &&
	    gid_eq(new->sgid, old->sgid) && gid_eq(new->fsgid, old->fsgid))
		return 0;
	return tb_require(TB_ID, "setgid");
}

static int hook_task_fix_setgroups(struct cred *new, const struct cred *old)
{
	const struct group_info *before = old->group_info, *after = new->group_info;

	if (before->ngroups == after->ngroups &&
	    !memcmp(before->gid, after->gid, flex_array_size(after, gid, after->ngroups)))
		return 0;
	return tb_require(TB_ID, "setgroups");
}

static int hook_capset(struct cred *new, const struct cred *old, const kernel_cap_t *effective,
		       const kernel_cap_t *inheritable, const kernel_cap_t *permitted)
{
	if (cap_isidentical(*effective, old->cap_effective) &&
	    cap_isidentical(*inheritable, old->cap_inheritable) &&
	    cap_isidentical(*permitted, old->cap_permitted))
		return 0;
	return tb_require(TB_ID, "capset");
}

static int hook_ptrace_access_check(struct task_struct *target, unsigned int mode)
{
	/* Reading /proc/PID/stat asks this, and shows less if it is refused. */
	return mode & PTRACE_MODE_ATTACH ? tb_forbid("ptrace") : tb_forbid_quietly("ptrace");
}

static int hook_ptrace_traceme(struct task_struct *parent)
{
	return tb_forbid("ptrace");
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(task_alloc, hook_task_alloc),
	LSM_HOOK_INIT(bprm_creds_for_exec, hook_bprm_creds_for_exec),
	LSM_HOOK_INIT(task_kill, hook_task_kill),
	LSM_HOOK_INIT(task_setnice, hook_task_setnice),
	LSM_HOOK_INIT(task_setioprio, hook_task_setioprio),
	LSM_HOOK_INIT(task_setscheduler, hook_task_setscheduler),
	LSM_HOOK_INIT(task_setrlimit, hook_task_setrlimit),
	LSM_HOOK_INIT(task_setpgid, hook_task_setpgid),
	LSM_HOOK_INIT(task_movememory, hook_task_movememory),
	LSM_HOOK_INIT(file_fcntl, hook_file_fcntl),
	LSM_HOOK_INIT(file_set_fowner, hook_file_set_fowner),
	LSM_HOOK_INIT(task_fix_setuid, hook_task_fix_setuid),
	LSM_HOOK_INIT(task_fix_setgid, hook_task_fix_setgid),
	LSM_HOOK_INIT(task_fix_setgroups, hook_task_fix_setgroups),
	LSM_HOOK_INIT(capset, hook_capset),
	LSM_HOOK_INIT(ptrace_access_check, hook_ptrace_access_check),
	LSM_HOOK_INIT(ptrace_traceme, hook_ptrace_traceme),
};

void __init tb_add_task_hooks(void)
{
	security_add_hooks(hooks, ARRAY_SIZE(hooks), &tb_lsmid);
}
