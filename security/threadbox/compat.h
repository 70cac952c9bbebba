/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - differences between the supported kernels
 */
#ifndef _SECURITY_THREADBOX_COMPAT_H
#define _SECURITY_THREADBOX_COMPAT_H

#include <linux/binfmts.h>
#include <linux/fs.h>
#include <linux/version.h>

#define TB_KERNEL_SINCE(major, minor) \
	(LINUX_VERSION_MAJOR * 100 + LINUX_VERSION_PATCHLEVEL >= (major) * 100 + (minor))

/* A wrong guess at a signature stops the build, so versions will do for these. */
#if TB_KERNEL_SINCE(6, 15)
#define TB_BPF_PARAMS int cmd, union bpf_attr *attr, unsigned int size, bool kernel
#else
#define TB_BPF_PARAMS int cmd, union bpf_attr *attr, unsigned int size
#endif

#if TB_KERNEL_SINCE(6, 16)
#define TB_HAVE_COLLECT_PATHS
#endif

#if TB_KERNEL_SINCE(6, 18)
#define tb_clone_flags_t u64
#else
#define tb_clone_flags_t unsigned long
#endif

#if TB_KERNEL_SINCE(6, 19)
#define TB_LSM_IDENTITY .id = &tb_lsmid
#else
#define TB_LSM_IDENTITY .name = "threadbox"
#endif

static inline bool tb_exec_only_checks(const struct linux_binprm *bprm)
{
#ifdef AT_EXECVE_CHECK
	return bprm->is_check;
#else
	return false;
#endif
}

/* A missed hook would build, and be a hole: look for the system call itself. */
#ifdef FILE_ATTR_SIZE_VER0
#define TB_HAVE_FILE_SETATTR
#endif

#endif /* _SECURITY_THREADBOX_COMPAT_H */
