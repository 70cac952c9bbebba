// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the files in /sys/kernel/security/threadbox
 */

#include <linux/cred.h>
#include <linux/magic.h>
#include <linux/sched/mm.h>
#include <linux/security.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "listing.h"
#include "log.h"
#include "securityfs.h"
#include "table.h"

static int write_promises(struct tb_thread *thread, char *text, size_t length)
{
	u32 mode = thread->next_complain ? THREADBOX_MODE_COMPLAIN : THREADBOX_MODE_KILL;
	struct tb_policy *policy;
	struct tb_layer *layer;
	u32 promises;
	int err;

	/* Or a setuid program with this file for its stderr could confine itself by accident. */
	if (!task_no_new_privs(current))
		return -EPERM;
	/* A handler that is misled into writing here must not cripple its thread for good. */
	for (layer = thread->layers; layer; layer = layer->outer)
		if (layer->kind == TB_LAYER_SCOPE && tb_enforces(layer))
			return -EPERM;
	if (strlen(text) != length || tb_parse_promises(text, &promises))
		return -EINVAL;
	policy = tb_policy_create(promises, mode, thread->next_name ?: "");
	if (IS_ERR(policy))
		return PTR_ERR(policy);
	layer = tb_layer_create(&thread->room, TB_LAYER_THREAD, policy, NULL);
	if (!layer)
		return -ENOMEM;
	err = tb_thread_declare(layer);
	tb_layer_put(layer);
	if (!err)
		tb_thread_forget_next(thread);
	return err;
}

static int write_debug(struct tb_thread *thread, char *text, size_t length)
{
	char *name;

	if (length && text[length - 1] == '\n')
		length--;
	if (length >= THREADBOX_NAME_SIZE)
		return -E2BIG;
	if (!tb_name_is_valid(text, length))
		return -EINVAL;
	name = kmemdup_nul(text, length, GFP_KERNEL_ACCOUNT);
	if (!name)
		return -ENOMEM;
	kfree(thread->next_name);
	thread->next_name = name;
	return 0;
}

static int write_complain(struct tb_thread *thread, char *text, size_t length)
{
	thread->next_complain = true;
	return 0;
}

static int write_sandbox_ps(struct tb_thread *thread, char *text, size_t length)
{
	tb_log_announcement();
	return 0;
}

struct control_file {
	const char *name;
	umode_t mode;
	const struct file_operations *fops;
	int (*write)(struct tb_thread *thread, char *text, size_t length);
};

/* The descriptor is good in this address space alone, so it cannot be planted on a program. */
static int command_open(struct inode *inode, struct file *file)
{
	if (!current->mm)
		return -EPERM;
	mmgrab(current->mm);
	file->private_data = current->mm;
	return 0;
}

static int command_release(struct inode *inode, struct file *file)
{
	mmdrop(file->private_data);
	return 0;
}

/* Each write is one whole command, from the thread that it acts on. */
static ssize_t command_write(struct file *file, const char __user *user, size_t length,
			     loff_t *offset)
{
	const struct control_file *control = file_inode(file)->i_private;
	char *text;
	int err;

	if (file->private_data != current->mm || current_cred() != current_real_cred() ||
	    current->flags & (PF_IO_WORKER | PF_USER_WORKER | PF_KTHREAD))
		return -EPERM;
	if (length > THREADBOX_PROMISES_MAX)
		return -E2BIG;
	text = memdup_user_nul(user, length);
	if (IS_ERR(text))
		return PTR_ERR(text);
	err = control->write(tb_thread(current), text, length);
	kfree(text);
	return err ?: (ssize_t)length;
}

static const struct file_operations command_fops = {
	.open = command_open,
	.write = command_write,
	.release = command_release,
};

static int abi_show(struct seq_file *file, void *unused)
{
	seq_printf(file, "%d\n", THREADBOX_ABI_VERSION);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(abi);

static int stats_show(struct seq_file *file, void *unused)
{
	seq_printf(file, "threads=%u layers=%ld policies=%d\n", tb_table_size(),
		   tb_layer_count(), atomic_read(&tb_policy_count));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static const struct control_file files[] = {
	{ "promises", 0666, &command_fops, write_promises },
	{ "debug", 0666, &command_fops, write_debug },
	{ "complain", 0666, &command_fops, write_complain },
	{ "sandbox_ps", 0666, &command_fops, write_sandbox_ps },
	{ "policy", 0444, &tb_policy_fops },
	{ "events", 0444, &tb_events_fops },
	{ "abi", 0444, &abi_fops },
	{ "threads", 0666, &tb_threads_fops },
	{ "stats", 0400, &stats_fops },
};

/**
 * tb_is_control_file() - ask whether a file is one that any sandbox may open, to narrow itself
 * @inode: The file.
 *
 * Return: true if it is.
 */
bool tb_is_control_file(const struct inode *inode)
{
	const struct file_operations *fops = inode->i_fop;

	return fops == &command_fops || fops == &tb_policy_fops || fops == &abi_fops ||
	       fops == &tb_events_fops;
}

/**
 * tb_securityfs_init() - make the files
 */
void __init tb_securityfs_init(void)
{
	struct dentry *dir = securityfs_create_dir("threadbox", NULL), *last = dir;

	for (size_t i = 0; !IS_ERR(last) && i < ARRAY_SIZE(files); i++)
		last = securityfs_create_file(files[i].name, files[i].mode, dir, (void *)&files[i],
					      files[i].fops);
	if (IS_ERR(last))
		pr_err("threadbox: cannot make the files in securityfs: %pe\n", last);
}
