/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - System V and POSIX IPC: unix
 */
#ifndef _SECURITY_THREADBOX_IPC_H
#define _SECURITY_THREADBOX_IPC_H

#include <linux/fs.h>

static inline bool tb_is_queue_fs(const struct super_block *sb)
{
	/* MQUEUE_MAGIC, which ipc/mqueue.c keeps to itself. */
	return sb->s_magic == 0x19800202;
}

#endif /* _SECURITY_THREADBOX_IPC_H */
