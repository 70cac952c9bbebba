/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - differences between the supported kernels
 */

/*
 * This file only defines names that begin with TB_HAVE_, which the code tests with #ifdef. A patch
 * series is for one kernel, so it resolves those tests and leaves this file out.
 */
#ifndef _SECURITY_THREADBOX_COMPAT_H
#define _SECURITY_THREADBOX_COMPAT_H

#include <linux/fcntl.h>
#include <linux/fs.h>
#include <linux/version.h>

#define TB_KERNEL_SINCE(major, minor) \
	(LINUX_VERSION_MAJOR * 100 + LINUX_VERSION_PATCHLEVEL >= (major) * 100 + (minor))

/* A wrong guess at a signature stops the build, so versions will do for these. */
#if TB_KERNEL_SINCE(6, 13)
#define TB_HAVE_CONST_SYSCTLS
#endif

#if TB_KERNEL_SINCE(6, 15)
#define TB_HAVE_BPF_KERNEL_FLAG
#endif

#if TB_KERNEL_SINCE(6, 16)
#define TB_HAVE_COLLECT_PATHS
#define TB_HAVE_LOOKUP_NOPERM
#endif

#if TB_KERNEL_SINCE(6, 18)
#define TB_HAVE_WIDE_CLONE_FLAGS
#endif

#if TB_KERNEL_SINCE(6, 19)
#define TB_HAVE_LSM_ID_FIELD
#endif

/* A missed hook or flag would build, and be a hole: look for the interface itself. */
#ifdef AT_EXECVE_CHECK
#define TB_HAVE_EXEC_CHECK
#endif

#ifdef FILE_ATTR_SIZE_VER0
#define TB_HAVE_FILE_SETATTR
#endif

#endif /* _SECURITY_THREADBOX_COMPAT_H */
