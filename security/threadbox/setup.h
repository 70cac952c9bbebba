/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - registration
 */
#ifndef _SECURITY_THREADBOX_SETUP_H
#define _SECURITY_THREADBOX_SETUP_H

#include <linux/lsm_hooks.h>

extern struct lsm_blob_sizes tb_blob_sizes;

void tb_add_hooks(struct security_hook_list *hooks, int count);
void tb_add_asking_hooks(void);
void tb_add_file_hooks(void);
void tb_add_id_hooks(void);
void tb_add_ioctl_hooks(void);
void tb_add_ipc_hooks(void);
void tb_add_mount_hooks(void);
void tb_add_owner_hooks(void);
void tb_add_prctl_hooks(void);
void tb_add_ring_hooks(void);
void tb_add_selfattr_hooks(void);
void tb_add_socket_hooks(void);
void tb_add_system_hooks(void);
void tb_add_task_hooks(void);
void tb_add_thread_hooks(void);

#endif /* _SECURITY_THREADBOX_SETUP_H */
