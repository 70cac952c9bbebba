/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - opens that give a thread nothing new
 */
#ifndef _SECURITY_THREADBOX_HARMLESS_H
#define _SECURITY_THREADBOX_HARMLESS_H

#include <linux/fs.h>

bool tb_is_open_to_all(const struct inode *inode);
bool tb_is_own_file(const struct file *file);
bool tb_open_starts_empty(const struct file *file);

#endif /* _SECURITY_THREADBOX_HARMLESS_H */
