/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - files: rpath and wpath
 */
#ifndef _SECURITY_THREADBOX_FILES_H
#define _SECURITY_THREADBOX_FILES_H

#include <linux/path.h>
#include <linux/types.h>

int tb_check_file(u32 promise, const char *operation, struct vfsmount *mnt, struct dentry *dentry);
int tb_probe_file(u32 promise, const char *operation, const struct path *path);

#endif /* _SECURITY_THREADBOX_FILES_H */
