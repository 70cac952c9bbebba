// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - opens that give a thread nothing new
 */

#include <linux/file.h>
#include <linux/magic.h>
#include <linux/major.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/tty.h>

#include "harmless.h"
#include "securityfs.h"

static bool is_harmless_device(const struct inode *inode)
{
	unsigned int minor = iminor(inode);

	/* null, zero, random and urandom */
	return S_ISCHR(inode->i_mode) && imajor(inode) == MEM_MAJOR &&
	       (minor == 3 || minor == 5 || minor == 8 || minor == 9);
}

/* This is how pthread_setname_np() and pthread_getname_np() reach another thread. */
static bool is_name_of_own_thread(struct dentry *dentry)
{
	struct task_struct *task;
	pid_t tid;

	/* Nothing in procfs can be renamed, so its names hold still. */
	if (dentry->d_sb->s_magic != PROC_SUPER_MAGIC || strcmp(dentry->d_name.name, "comm") ||
	    kstrtoint(dentry->d_parent->d_name.name, 10, &tid))
		return false;
	guard(rcu)();
	task = find_task_by_pid_ns(tid, proc_pid_ns(dentry->d_sb));
	return task && same_thread_group(task, current);
}

/* Some other devices, such as /dev/ptmx, make a new object each time that they are opened. */
static bool is_terminal(const struct inode *inode)
{
	struct tty_struct *own;
	bool is_own;

	if (imajor(inode) == UNIX98_PTY_SLAVE_MAJOR)
		return true;
	own = get_current_tty();
	is_own = own && tty_devnum(own) == inode->i_rdev;
	tty_kref_put(own);
	return is_own;
}

/* Scripts open /dev/stderr and its like. The thread can already do all that @file will allow. */
static bool reopens_standard_stream(const struct file *file)
{
	const struct inode *inode = file_inode(file);
	int wanted = ACC_MODE(file->f_flags) | (file->f_flags & O_TRUNC ? MAY_WRITE : 0);

	if (!S_ISREG(inode->i_mode) && !S_ISFIFO(inode->i_mode) &&
	    !(S_ISCHR(inode->i_mode) && is_terminal(inode)))
		return false;
	for (int number = 0; number <= 2; number++) {
		CLASS(fd, stream)(number);

		if (!fd_empty(stream) && file_inode(fd_file(stream)) == inode &&
		    (!(wanted & MAY_READ) || fd_file(stream)->f_mode & FMODE_READ) &&
		    (!(wanted & MAY_WRITE) || fd_file(stream)->f_mode & FMODE_WRITE))
			return true;
	}
	return false;
}

/**
 * tb_is_open_to_all() - ask whether any sandbox may open a file, whatever its promises and rules
 * @inode: The file.
 *
 * Return: true if it may.
 */
bool tb_is_open_to_all(const struct inode *inode)
{
	return is_harmless_device(inode) || tb_is_control_file(inode);
}

/**
 * tb_is_own_file() - ask whether a file is the thread's own, which it may open without a promise
 * @file: The file that is being opened.
 *
 * Return: true if it is.
 */
bool tb_is_own_file(const struct file *file)
{
	return is_name_of_own_thread(file->f_path.dentry) || reopens_standard_stream(file);
}

static bool opens_atomically(const struct super_block *sb)
{
	return d_inode(sb->s_root)->i_op->atomic_open;
}

/*
 * procfs, sysfs and their like accept O_TRUNC and keep their contents. A filesystem that stores
 * files has a device, or can allocate space in them, or keeps them on a server, or is eCryptfs.
 */
static bool obeys_truncation(const struct inode *inode)
{
	return S_ISREG(inode->i_mode) &&
	       (inode->i_sb->s_type->fs_flags & FS_REQUIRES_DEV || inode->i_fop->fallocate ||
		opens_atomically(inode->i_sb) || inode->i_sb->s_magic == ECRYPTFS_SUPER_MAGIC);
}

/*
 * FMODE_CREATED proves nothing on a network filesystem. NFSv3 sets it for a file that the server
 * had already, while 9p and SMB may create a file and not have set it.
 */
static bool creation_starts_empty(const struct file *file)
{
	/* The VFS fails an exclusive open of a file that was there. */
	if (file->f_flags & O_EXCL || (file->f_mode & FMODE_WRITE && file->f_flags & O_TRUNC))
		return true;
	return file->f_mode & (FMODE_CREATED | FMODE_WRITE) && !i_size_read(file_inode(file));
}

/**
 * tb_open_starts_empty() - tell whether reading a file needs no promise
 * @file: The file that is being opened.
 *
 * Return: Whether @file will hold nothing old once it is open.
 */
bool tb_open_starts_empty(const struct file *file)
{
	const struct inode *inode = file_inode(file);

	if (!(file->f_flags & (O_CREAT | O_TRUNC | __O_TMPFILE)))
		return false;
	if (file->f_flags & O_CREAT && S_ISREG(inode->i_mode) && opens_atomically(inode->i_sb))
		return creation_starts_empty(file);
	if (file->f_mode & FMODE_CREATED || file->f_flags & __O_TMPFILE)
		return true;
	return file->f_mode & FMODE_WRITE && file->f_flags & O_TRUNC && obeys_truncation(inode);
}
