// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - commands to open files, sockets and terminals
 */

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/fscrypt.h>
#include <linux/fsverity.h>
#include <linux/net.h>
#include <linux/sockios.h>
#include <linux/wireless.h>
#include <asm/ioctls.h>

#include "files.h"
#include "owner.h"
#include "securityfs.h"
#include "socket_access.h"

/* Descriptor flags, queue lengths and terminal queries: isatty() tries them on any file. */
static bool is_generic(unsigned int cmd)
{
	/* These go by name: on powerpc, sparc and alpha they share FS_IOC_SETFLAGS's type. */
	switch (cmd) {
	case FIOASYNC:
	case FIOCLEX:
	case FIONBIO:
	case FIONCLEX:
	case FIONREAD:
	case FIOQSIZE:
		return true;
	default:
		BUILD_BUG_ON(_IOC_TYPE(TCGETS) == _IOC_TYPE(FS_IOC_SETFLAGS));
		return _IOC_TYPE(cmd) == _IOC_TYPE(TCGETS);
	}
}

/* Filesystems take many commands that change a file through a read-only descriptor. */
static bool ioctl_may_write(unsigned int cmd)
{
	switch (cmd) {
	case FIGETBSZ:
	case FS_IOC_FIEMAP:
	case FS_IOC_FSGETXATTR:
	case FS_IOC_GETFLAGS:
	case FS_IOC_GETFSLABEL:
	case FS_IOC_GETFSUUID:
	case FS_IOC_GETVERSION:
	case FS_IOC_GET_ENCRYPTION_POLICY:
	case FS_IOC_GET_ENCRYPTION_POLICY_EX:
	case FS_IOC_MEASURE_VERITY:
	case PROCMAP_QUERY:
#ifdef CONFIG_64BIT
	case FS_IOC32_GETFLAGS:
	case FS_IOC32_GETVERSION:
#endif
	/* These two need a descriptor that is open for writing. */
	case FICLONE:
	case FICLONERANGE:
		return false;
	default:
		return !is_generic(cmd);
	}
}

static int check_file_ioctl(struct file *file, unsigned int cmd)
{
	if (!tb_watched(TB_WPATH) || !ioctl_may_write(cmd) || tb_is_control_file(file_inode(file)))
		return 0;
	/* One that returns something is most likely a query, which its caller can do without. */
	if (_IOC_DIR(cmd) & _IOC_READ)
		return tb_probe_file(TB_WPATH, "ioctl", &file->f_path);
	return tb_check_file(TB_WPATH, "ioctl", file->f_path.mnt, file->f_path.dentry);
}

/* These are about the network, and a socket of any family will do for them. */
static bool is_about_interfaces(unsigned int cmd)
{
	switch (cmd) {
	case SIOCADDRT ... SIOCOUTQNSD - 1:
	case SIOCOUTQNSD + 1 ... SIOCPROTOPRIVATE - 1:
	case SIOCDEVPRIVATE ... SIOCDEVPRIVATE + 15:
	case SIOCIWFIRST ... SIOCIWLAST:
		return true;
	default:
		return false;
	}
}

static int check_socket_ioctl(struct socket *sock, unsigned int cmd, unsigned long arg)
{
	if (cmd == FIOSETOWN || cmd == SIOCSPGRP)
		return tb_check_owner_ioctl(arg);
	if (!sock || is_generic(cmd))
		return 0;
	return tb_check_socket_command(sock->sk, is_about_interfaces(cmd));
}

static int check_terminal_ioctl(unsigned int cmd)
{
	switch (cmd) {
	case TIOCSTI:
	case TIOCLINUX:
		return tb_forbid("inject");
	case TIOCSIG:
		return tb_require(TB_PROC, "signal");
	/* Those who lose the terminal are stopped when they next use it. */
	case TIOCSPGRP:
		return tb_require(TB_PROC, "tcsetpgrp");
	default:
		return 0;
	}
}

static int hook_file_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	if (!tb_watched(TB_FORBIDDEN))
		return 0;
	switch (file_inode(file)->i_mode & S_IFMT) {
	case S_IFREG:
	case S_IFDIR:
		return check_file_ioctl(file, cmd);
	case S_IFSOCK:
		return check_socket_ioctl(sock_from_file(file), cmd, arg);
	case S_IFCHR:
		return check_terminal_ioctl(cmd);
	default:
		return 0;
	}
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(file_ioctl, hook_file_ioctl),
	LSM_HOOK_INIT(file_ioctl_compat, hook_file_ioctl),
};

void __init tb_add_ioctl_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
