/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - other tasks and identity: proc, threading and id
 */
#ifndef _SECURITY_THREADBOX_TASKS_H
#define _SECURITY_THREADBOX_TASKS_H

int tb_check_owner_ioctl(unsigned int cmd, unsigned long arg);

#endif /* _SECURITY_THREADBOX_TASKS_H */
