/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - files: rpath and wpath
 */
#ifndef _SECURITY_THREADBOX_FILES_H
#define _SECURITY_THREADBOX_FILES_H

#include <linux/path.h>
#include <linux/types.h>

int tb_check_file(u32 promise, const char *operation, struct vfsmount *mnt, struct dentry *dentry);

#endif /* _SECURITY_THREADBOX_FILES_H */
