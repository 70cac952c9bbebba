/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the changes that eCryptfs repeats on its lower files
 */
#ifndef _SECURITY_THREADBOX_ECRYPTFS_H
#define _SECURITY_THREADBOX_ECRYPTFS_H

#include <linux/dcache.h>

int tb_expect_lower_change(const struct dentry *dentry);
bool tb_take_lower_change(const struct dentry *dentry);

#endif /* _SECURITY_THREADBOX_ECRYPTFS_H */
