/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the "threads" file
 */
#ifndef _SECURITY_THREADBOX_LISTING_H
#define _SECURITY_THREADBOX_LISTING_H

#include <linux/fs.h>

extern const struct file_operations tb_threads_fops;

#endif /* _SECURITY_THREADBOX_LISTING_H */
