/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the table of sandboxed threads
 */
#ifndef _SECURITY_THREADBOX_TABLE_H
#define _SECURITY_THREADBOX_TABLE_H

#include "thread.h"

bool tb_is_live(const struct tb_thread *thread);
void tb_table_add(struct tb_thread *thread);
void tb_table_remove(struct tb_thread *thread);
unsigned int tb_table_size(void);
struct task_struct *tb_table_find(pid_t nr, struct pid_namespace *ns);
struct task_struct *tb_table_next(loff_t *position);

#endif /* _SECURITY_THREADBOX_TABLE_H */
