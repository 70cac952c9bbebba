/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the ceiling over a process
 */
#ifndef _SECURITY_THREADBOX_PROCESS_H
#define _SECURITY_THREADBOX_PROCESS_H

#include <linux/list.h>
#include <linux/spinlock.h>

#include "layer.h"

struct tb_thread;

/**
 * struct tb_process - what the threads of a process share
 * @lock: Covers @threads, and changes to @ceilings.
 * @threads: Unlike the kernel's own list, it has a thread from the start of its
 *	clone, so that none can miss a new ceiling. The process ends with its last.
 * @ceilings: Innermost first. None is ever removed, so readers take no lock.
 */
struct tb_process {
	spinlock_t lock; /* taken before a thread's lock, and the table's */
	struct list_head threads;
	struct tb_layer *ceilings;
};

static inline struct tb_layer *tb_ceilings(const struct tb_process *process)
{
	/* Pairs with the release in tb_process_add_ceiling(). */
	return smp_load_acquire(&process->ceilings);
}

void tb_process_init(struct tb_thread *first);
int tb_process_join(struct tb_thread *child, bool same_process);
void tb_process_leave(struct tb_thread *thread);
int tb_process_restrict(struct tb_layer *layer);
void tb_process_add_ceiling(struct tb_process *process, struct tb_layer *layer);
void tb_process_adopt(const struct tb_process *process, struct tb_layer *layer);

#endif /* _SECURITY_THREADBOX_PROCESS_H */
