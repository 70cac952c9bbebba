/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the files in /sys/kernel/security/threadbox
 */
#ifndef _SECURITY_THREADBOX_SECURITYFS_H
#define _SECURITY_THREADBOX_SECURITYFS_H

#include <linux/fs.h>

void tb_securityfs_init(void);
bool tb_is_control_file(const struct inode *inode);

#endif /* _SECURITY_THREADBOX_SECURITYFS_H */
