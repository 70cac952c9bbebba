// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - names that a server may have already
 */

/*
 * NFS and SMB send O_CREAT and O_TRUNC for a name that they have not looked up, so the server
 * empties a file before the open hook has seen it. That matters if the name may be created but the
 * file may not be written: it has a rule of its own, or it is too old to be a temporary file.
 *
 * When creation is refused, the VFS opens the file if it exists, and truncates it only after the
 * open hook. If there is none and the error is EOPENSTALE, the VFS starts the open again. So the
 * first attempt is refused, and the second, which shows that the name is free, is not.
 *
 * NFS does not look up the target of a rename either, so that name would pass for a free one.
 */

#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/namei.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "check.h"
#include "compat.h"
#include "files.h"
#include "path_grants.h"
#include "remote.h"

/**
 * struct attempt - a creation that was refused so that its name would be looked up
 * @work: Keeps this on the thread's list of work, and frees it when the system call ends.
 * @dir: The directory. Only ever compared.
 * @name: The name in it.
 */
struct attempt {
	struct callback_head work;
	const struct inode *dir;
	char name[];
};

static void forget_attempt(struct callback_head *work)
{
	kfree(container_of(work, struct attempt, work));
}

/* FUSE, 9p and GFS2 look a name up first, and Ceph leaves truncation to the VFS. */
static bool creates_without_looking(const struct super_block *sb)
{
	return sb->s_magic == NFS_SUPER_MAGIC || sb->s_magic == SMB2_SUPER_MAGIC ||
	       sb->s_magic == CIFS_SUPER_MAGIC;
}

/* A hard link, or a spelling in another case, leads to such a file by a name without a rule. */
static bool guards_a_file_on(const struct tb_paths *paths, const struct super_block *sb)
{
	for (u32 i = 0; i < paths->guard_count; i++) {
		const struct inode *inode = paths->guards[i]->inode;

		if (inode->i_sb == sb && S_ISREG(inode->i_mode))
			return true;
	}
	return false;
}

static bool is_scratch(const struct tb_layer *layer, const struct path *path)
{
	struct tb_query query = {
		.path = path,
		.access = TB_WRITE,
		.conditions = layer->policy->reach,
		.since = layer->since,
	};

	return tb_paths_match(&layer->policy->paths, &query) == TB_MATCH_GRANT && query.grant &&
	       query.grant->flags & THREADBOX_PATH_SCRATCH;
}

static bool name_must_be_free(const struct path *path)
{
	const struct tb_layer *layer = NULL;

	while ((layer = tb_next_layer(tb_thread(current), layer)))
		if (tb_enforces(layer) &&
		    (guards_a_file_on(&layer->policy->paths, path->dentry->d_sb) ||
		     is_scratch(layer, path)))
			return true;
	return false;
}

static bool is_second_attempt(const struct dentry *dentry)
{
	struct callback_head *work = task_work_cancel_func(current, forget_attempt);
	struct attempt *first;
	bool is_same;

	if (!work)
		return false;
	first = container_of(work, struct attempt, work);
	is_same = first->dir == d_inode(dentry->d_parent) &&
		  !strcmp(first->name, dentry->d_name.name);
	kfree(first);
	return is_same;
}

/**
 * tb_look_before_creating() - keep a server from emptying a file that no hook has seen
 * @path: A name that open() is about to create and has not looked up. Every layer allows that.
 *
 * The caller holds the directory's lock. May sleep.
 *
 * Return: 0 if the creation may go ahead, or a negative errno for the path_mknod hook.
 */
int tb_look_before_creating(const struct path *path)
{
	const struct dentry *dentry = path->dentry;
	struct attempt *attempt;

	if (!creates_without_looking(dentry->d_sb) || is_second_attempt(dentry) ||
	    !name_must_be_free(path))
		return 0;
	attempt = kmalloc(struct_size(attempt, name, dentry->d_name.len + 1), GFP_KERNEL_ACCOUNT);
	if (!attempt)
		return -ENOMEM;
	attempt->dir = d_inode(dentry->d_parent);
	strscpy(attempt->name, dentry->d_name.name, dentry->d_name.len + 1);
	init_task_work(&attempt->work, forget_attempt);
	if (task_work_add(current, &attempt->work, TWA_RESUME))
		kfree(attempt);
	return -EOPENSTALE;
}

static struct dentry *look_up_again(const struct dentry *dentry)
{
	struct qstr name = dentry->d_name;

#ifdef TB_HAVE_LOOKUP_NOPERM
	return lookup_noperm(&name, dentry->d_parent);
#else
	return lookup_one_len(name.name, dentry->d_parent, name.len);
#endif
}

/**
 * tb_look_before_replacing() - judge the file that a rename would replace on a server
 * @path: The target of a rename that every layer allows.
 *
 * The caller holds the directory's lock. May sleep.
 *
 * Return: 0 if the rename may go ahead, or a negative errno.
 */
int tb_look_before_replacing(const struct path *path)
{
	struct dentry *found;
	int err = 0;

	if (path->dentry->d_sb->s_magic != NFS_SUPER_MAGIC || !d_unhashed(path->dentry) ||
	    !name_must_be_free(path))
		return 0;
	found = look_up_again(path->dentry);
	if (IS_ERR(found))
		return PTR_ERR(found);
	if (d_really_is_positive(found))
		err = tb_check_file(TB_WPATH, "rename", path->mnt, found);
	/* The rename gives this name to another dentry, and the cache must not have two. */
	d_invalidate(found);
	dput(found);
	return err;
}
