// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the changes that eCryptfs repeats on its lower files
 */

/*
 * eCryptfs passes a change of times or attributes on to the file that holds the ciphertext, which
 * lies beneath other rules. Unlike overlayfs it keeps the caller's credentials, so the hook is
 * called twice alike. A system call changes one file, so the second call is the filesystem's own.
 */

#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "ecryptfs.h"

/**
 * struct lower_change - what eCryptfs is about to do for the calling thread
 * @work: Keeps this on the thread's list of work, and frees it when the system call ends.
 * @number: The inode number, which the upper file takes from the lower one.
 * @upper_depth: The upper filesystem's place in the stack.
 */
struct lower_change {
	struct callback_head work;
	u64 number;
	int upper_depth;
};

static void forget_change(struct callback_head *work)
{
	kfree(container_of(work, struct lower_change, work));
}

/**
 * tb_expect_lower_change() - let eCryptfs repeat a change that every layer has allowed
 * @dentry: The file whose times or attributes are to change, on any filesystem.
 *
 * May sleep.
 *
 * Return: 0, or -ENOMEM.
 */
int tb_expect_lower_change(const struct dentry *dentry)
{
	struct lower_change *change;

	/* An io_uring worker runs no task work between requests, so the next one could use this. */
	if (dentry->d_sb->s_magic != ECRYPTFS_SUPER_MAGIC || current->flags & PF_IO_WORKER)
		return 0;
	change = kmalloc(sizeof(*change), GFP_KERNEL_ACCOUNT);
	if (!change)
		return -ENOMEM;
	change->number = d_inode(dentry)->i_ino;
	change->upper_depth = dentry->d_sb->s_stack_depth;
	init_task_work(&change->work, forget_change);
	if (task_work_add(current, &change->work, TWA_RESUME))
		kfree(change);
	return 0;
}

/**
 * tb_take_lower_change() - use up what tb_expect_lower_change() has allowed
 * @dentry: The file whose times or attributes are to change.
 *
 * Return: Whether eCryptfs is repeating a change, which then needs no second verdict.
 */
bool tb_take_lower_change(const struct dentry *dentry)
{
	struct callback_head *work = task_work_cancel_func(current, forget_change);
	struct lower_change *change;
	bool is_expected;

	if (!work)
		return false;
	change = container_of(work, struct lower_change, work);
	is_expected = d_inode(dentry)->i_ino == change->number &&
		      dentry->d_sb->s_stack_depth < change->upper_depth;
	kfree(change);
	return is_expected;
}
