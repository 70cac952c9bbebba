// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - files: rpath and wpath
 */

#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/xattr.h>

#include "compat.h"
#include "ecryptfs.h"
#include "file_access.h"
#include "files.h"
#include "harmless.h"
#include "ipc.h"
#include "remote.h"
#include "taint.h"

/* Pipes, memfds and pidfds have no place in the file tree, though they can be opened. */
static bool is_exempt(const struct dentry *dentry)
{
	const struct inode *inode = d_backing_inode(dentry);

	return dentry->d_sb->s_flags & SB_NOUSER || tb_kernel_is_acting() ||
	       (inode && IS_PRIVATE(inode));
}

static u32 access_for(u32 promise, const struct dentry *dentry)
{
	if (promise == TB_RPATH)
		return d_is_dir(dentry) ? TB_LIST : TB_READ;
	return promise == TB_UNIX ? TB_BIND : TB_WRITE;
}

static struct tb_request request_for(u32 promise, const char *operation, const struct path *path)
{
	return (struct tb_request) {
		.promise = promise,
		.access = access_for(promise, path->dentry),
		.operation = operation,
		.ask = promise == TB_FORBIDDEN ? NULL : tb_ask_file,
		.path = path,
	};
}

/**
 * tb_check_file() - judge an operation on a file
 * @promise: The promise that covers it, or TB_FORBIDDEN.
 * @operation: Its name in the log.
 * @mnt: The file's mount, or NULL if the hook has none.
 * @dentry: The file.
 *
 * Context: May sleep.
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check_file(u32 promise, const char *operation, struct vfsmount *mnt, struct dentry *dentry)
{
	const struct path path = { .mnt = mnt, .dentry = dentry };
	struct tb_request request = request_for(promise, operation, &path);

	return is_exempt(dentry) ? 0 : tb_check(&request);
}

/**
 * tb_probe_file() - like tb_check_file(), but a refusal is no violation
 * @promise: The promise that covers the operation.
 * @operation: Its name.
 * @path: The file.
 *
 * Context: May sleep.
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_probe_file(u32 promise, const char *operation, const struct path *path)
{
	struct tb_request request = request_for(promise, operation, path);

	request.probe = true;
	return is_exempt(path->dentry) ? 0 : tb_check(&request);
}

static __always_inline int require(u32 promise, const char *operation, struct vfsmount *mnt,
				   struct dentry *dentry)
{
	return tb_watched(promise) ? tb_check_file(promise, operation, mnt, dentry) : 0;
}

/* The ptrace hooks are not asked about a thread's own process. */
static bool is_process_memory(const struct dentry *dentry)
{
	return dentry->d_sb->s_magic == PROC_SUPER_MAGIC && dentry->d_name.len == 3 &&
	       !memcmp(dentry->d_name.name, "mem", 3);
}

/* This opens programs and their interpreters; the exec hook judges the program itself. */
static int check_load(const struct path *path)
{
	struct tb_request request = {
		.promise = TB_PROC,
		.access = TB_EXECUTE,
		.operation = "exec",
		.ask = tb_ask_interpreter,
		.path = path,
	};

	return tb_watched(TB_PROC) && !is_exempt(path->dentry) ? tb_check(&request) : 0;
}

/* Returns the promises that cover this open: rpath, wpath or both for an ordinary file. */
static u32 promises_to_open(const struct file *file)
{
	const struct inode *inode = file_inode(file);
	unsigned int flags = file->f_flags;

	if (S_ISBLK(inode->i_mode) || is_process_memory(file->f_path.dentry))
		return TB_FORBIDDEN;
	if (tb_is_queue_fs(inode->i_sb) && S_ISREG(inode->i_mode))
		return TB_UNIX;
	if (flags & __FMODE_EXEC)
		return TB_PROC;
	if (!(flags & (O_ACCMODE | O_TRUNC)))
		return TB_RPATH;
	/* Access mode 3 sets neither FMODE_READ nor FMODE_WRITE, and counts as both. */
	return (flags & O_ACCMODE) == O_WRONLY ? TB_WPATH : TB_RPATH | TB_WPATH;
}

/* Few opens are of the thread's own files, so only one that would be refused or logged looks. */
static enum tb_answer ask_open(const struct tb_layer *layer, struct tb_request *request)
{
	enum tb_answer answer = tb_ask_file(layer, request);

	if (answer == TB_GRANTED && tb_enforces(layer))
		return TB_GRANTED;
	return answer == TB_EXEMPT || tb_is_own_file(request->file) ? TB_EXEMPT : answer;
}

static int require_to_open(u32 promise, const char *operation, const struct file *file)
{
	struct tb_request request = request_for(promise, operation, &file->f_path);

	request.ask = ask_open;
	request.file = file;
	return tb_watched(promise) && !is_exempt(file->f_path.dentry) ? tb_check(&request) : 0;
}

static int check_open(struct file *file, u32 promises)
{
	const struct inode *inode = file_inode(file);
	struct dentry *dentry = file->f_path.dentry;
	struct vfsmount *mnt = file->f_path.mnt;
	int err = 0;

	if (promises == TB_FORBIDDEN)
		return require(TB_FORBIDDEN, "open", mnt, dentry);
	if (promises == TB_UNIX)
		return tb_require(TB_UNIX, "mq_open");
	if (promises == TB_PROC)
		return check_load(&file->f_path);
	if (tb_is_open_to_all(inode))
		return 0;
	if (promises & TB_WPATH)
		err = require_to_open(TB_WPATH, "write", file);
	if (!err && promises & TB_RPATH && !tb_open_starts_empty(file))
		err = require_to_open(TB_RPATH, S_ISDIR(inode->i_mode) ? "list" : "read", file);
	return err;
}

/* This is out of line so that an open which is promised outright saves no registers for it. */
static noinline int open_and_taint(struct file *file, u32 promises)
{
	int err;

	/*
	 * The kernel opens such a file for itself, and no descriptor ever refers to it: it backs a
	 * file of a stacked filesystem, IMA hashes it, or exportfs looks for a name in it.
	 */
	if (file->f_mode & FMODE_NOACCOUNT)
		return 0;
	err = check_open(file, promises);
	if (!err)
		tb_taint(&file->f_path);
	return err;
}

static int hook_file_open(struct file *file)
{
	u32 promises;

	if (!tb_watched(TB_FORBIDDEN))
		return 0;
	promises = promises_to_open(file);
	return tb_watched(promises | TB_TAINTS) ? open_and_taint(file, promises) : 0;
}

struct deferred_create {
	struct callback_head work;
	struct path path;
};

static void judge_create(struct callback_head *work)
{
	struct deferred_create *create = container_of(work, struct deferred_create, work);

	if (d_really_is_negative(create->path.dentry) && !(current->flags & PF_EXITING))
		tb_check_file(TB_WPATH, "create", create->path.mnt, create->path.dentry);
	path_put(&create->path);
	kfree(create);
}

/*
 * open(O_CREAT) asks before it knows whether an uncached file exists, and opens
 * the file despite a refusal if it does. So refuse now, but give the verdict on
 * the way back to user space, when the look-up is done.
 */
static int check_uncached_create(struct vfsmount *mnt, struct dentry *dentry)
{
	const struct path path = { .mnt = mnt, .dentry = dentry };
	struct tb_request request = request_for(TB_WPATH, "create", &path);
	struct deferred_create *create;
	int err;

	request.dry_run = true;
	err = tb_check(&request);
	if (!err)
		return tb_look_before_creating(&path) ?:
		       tb_check_file(TB_WPATH, "create", mnt, dentry);
	create = kmalloc(sizeof(*create), GFP_KERNEL_ACCOUNT);
	if (!create)
		return tb_check_file(TB_WPATH, "create", mnt, dentry);
	create->path = path;
	path_get(&create->path);
	init_task_work(&create->work, judge_create);
	if (task_work_add(current, &create->work, TWA_RESUME))
		judge_create(&create->work);
	return err;
}

static int hook_path_mknod(const struct path *dir, struct dentry *dentry, umode_t mode,
			   unsigned int dev)
{
	if (S_ISCHR(mode) || S_ISBLK(mode))
		return require(TB_FORBIDDEN, "mknod", dir->mnt, dentry);
	if (S_ISSOCK(mode))
		return require(TB_UNIX, "bind", dir->mnt, dentry);
	if (!tb_watched(TB_WPATH))
		return 0;
	if (!d_in_lookup(dentry))
		return tb_check_file(TB_WPATH, "create", dir->mnt, dentry);
	/* Nothing can be created in /proc/self/fd, where >/dev/stderr leads. */
	if (dentry->d_sb->s_magic == PROC_SUPER_MAGIC || is_exempt(dentry))
		return 0;
	return check_uncached_create(dir->mnt, dentry);
}

static int check_entry(const char *operation, tb_ask_t *ask, const struct path *dir,
		       struct dentry *dentry)
{
	const struct path path = { .mnt = dir->mnt, .dentry = dentry };
	struct tb_request request = request_for(TB_WPATH, operation, &path);

	request.ask = ask;
	return is_exempt(dentry) ? 0 : tb_check(&request);
}

static int hook_path_mkdir(const struct path *dir, struct dentry *dentry, umode_t mode)
{
	return require(TB_WPATH, "mkdir", dir->mnt, dentry);
}

static int hook_path_symlink(const struct path *dir, struct dentry *dentry, const char *target)
{
	return tb_watched(TB_WPATH) ? check_entry("symlink", tb_ask_symlink, dir, dentry) : 0;
}

static int hook_path_unlink(const struct path *dir, struct dentry *dentry)
{
	return require(TB_WPATH, "unlink", dir->mnt, dentry);
}

static int hook_path_rmdir(const struct path *dir, struct dentry *dentry)
{
	return tb_watched(TB_WPATH) ? check_entry("rmdir", tb_ask_rmdir, dir, dentry) : 0;
}

/* A new name can bring a file under a rule that reads it, or connects to it. */
static bool moves_are_watched(void)
{
	return tb_watched(TB_RPATH | TB_WPATH | TB_UNIX | TB_TAINTS) && !tb_kernel_is_acting();
}

static int hook_path_link(struct dentry *from, const struct path *dir, struct dentry *to)
{
	const struct path old = { .mnt = dir->mnt, .dentry = from };
	const struct path new = { .mnt = dir->mnt, .dentry = to };

	return moves_are_watched() ? tb_check_link(&old, &new) : 0;
}

static int hook_path_rename(const struct path *from_dir, struct dentry *from,
			    const struct path *to_dir, struct dentry *to, unsigned int flags)
{
	const struct path old = { .mnt = from_dir->mnt, .dentry = from };
	const struct path new = { .mnt = to_dir->mnt, .dentry = to };

	/* A whiteout is a device node. */
	if (flags & RENAME_WHITEOUT) {
		int err = require(TB_FORBIDDEN, "mknod", old.mnt, from);

		if (err)
			return err;
	}
	if (!moves_are_watched())
		return 0;
	return tb_check_rename(&old, &new, flags & RENAME_EXCHANGE) ?:
	       tb_look_before_replacing(&new);
}

/* ftruncate() needs a descriptor that is open for writing, and O_TRUNC is judged at open. */
static int hook_path_truncate(const struct path *path)
{
	return require(TB_WPATH, "truncate", path->mnt, path->dentry);
}

static int hook_path_chmod(const struct path *path, umode_t mode)
{
	return require(TB_WPATH, "chmod", path->mnt, path->dentry);
}

static int hook_path_chown(const struct path *path, kuid_t uid, kgid_t gid)
{
	return require(TB_WPATH, "chown", path->mnt, path->dentry);
}

static int check_change(const char *operation, struct dentry *dentry)
{
	if (tb_take_lower_change(dentry))
		return 0;
	return tb_check_file(TB_WPATH, operation, NULL, dentry) ?: tb_expect_lower_change(dentry);
}

/* This serves the hooks for times and attributes, which are given no mount. */
static __always_inline int require_to_change(const char *operation, struct dentry *dentry)
{
	return tb_watched(TB_WPATH) ? check_change(operation, dentry) : 0;
}

/* Every other change of attributes has a hook that knows the mount. */
static int hook_inode_setattr(struct mnt_idmap *idmap, struct dentry *dentry, struct iattr *attr)
{
	if (!(attr->ia_valid & (ATTR_TOUCH | ATTR_TIMES_SET)))
		return 0;
	return require_to_change("utimes", dentry);
}

static int hook_inode_setxattr(struct mnt_idmap *idmap, struct dentry *dentry, const char *name,
			       const void *value, size_t size, int flags)
{
	return require_to_change("setxattr", dentry);
}

static int hook_inode_removexattr(struct mnt_idmap *idmap, struct dentry *dentry, const char *name)
{
	return require_to_change("removexattr", dentry);
}

static int hook_inode_set_acl(struct mnt_idmap *idmap, struct dentry *dentry, const char *name,
			      struct posix_acl *acl)
{
	return require_to_change("setacl", dentry);
}

static int hook_inode_remove_acl(struct mnt_idmap *idmap, struct dentry *dentry, const char *name)
{
	return require_to_change("removeacl", dentry);
}

#ifdef TB_HAVE_FILE_SETATTR
static int hook_inode_file_setattr(struct dentry *dentry, struct file_kattr *attr)
{
	return require_to_change("chattr", dentry);
}
#endif

/* User attributes are content. The rest are like stat(), and the kernel reads them unasked. */
static int hook_inode_getxattr(struct dentry *dentry, const char *name)
{
	const struct path path = { .dentry = dentry };
	int err;

	if (!tb_watched(TB_RPATH | TB_TAINTS) || !str_has_prefix(name, XATTR_USER_PREFIX))
		return 0;
	err = tb_check_file(TB_RPATH, "getxattr", NULL, dentry);
	if (!err)
		tb_taint(&path);
	return err;
}

static int hook_path_notify(const struct path *path, u64 mask, unsigned int obj_type)
{
	return require(TB_RPATH, "watch", path->mnt, path->dentry);
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(file_open, hook_file_open),
	LSM_HOOK_INIT(path_mknod, hook_path_mknod),
	LSM_HOOK_INIT(path_mkdir, hook_path_mkdir),
	LSM_HOOK_INIT(path_symlink, hook_path_symlink),
	LSM_HOOK_INIT(path_unlink, hook_path_unlink),
	LSM_HOOK_INIT(path_rmdir, hook_path_rmdir),
	LSM_HOOK_INIT(path_link, hook_path_link),
	LSM_HOOK_INIT(path_rename, hook_path_rename),
	LSM_HOOK_INIT(path_truncate, hook_path_truncate),
	LSM_HOOK_INIT(path_chmod, hook_path_chmod),
	LSM_HOOK_INIT(path_chown, hook_path_chown),
	LSM_HOOK_INIT(path_notify, hook_path_notify),
	LSM_HOOK_INIT(inode_setattr, hook_inode_setattr),
	LSM_HOOK_INIT(inode_getxattr, hook_inode_getxattr),
	LSM_HOOK_INIT(inode_setxattr, hook_inode_setxattr),
	LSM_HOOK_INIT(inode_removexattr, hook_inode_removexattr),
	LSM_HOOK_INIT(inode_set_acl, hook_inode_set_acl),
	LSM_HOOK_INIT(inode_remove_acl, hook_inode_remove_acl),
#ifdef TB_HAVE_FILE_SETATTR
	LSM_HOOK_INIT(inode_file_setattr, hook_inode_file_setattr),
#endif
};

void __init tb_add_file_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
