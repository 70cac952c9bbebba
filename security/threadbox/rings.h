/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - threads that use io_uring
 */
#ifndef _SECURITY_THREADBOX_RINGS_H
#define _SECURITY_THREADBOX_RINGS_H

#include "thread.h"

#ifdef CONFIG_IO_URING

static inline bool tb_uses_rings(void)
{
	return unlikely(current->io_uring);
}

void tb_rings_adopt_worker(struct tb_thread *worker);
int tb_rings_admit(struct tb_layer *layer);
void tb_rings_suspend_workers(int change);
bool tb_rings_outlast(const struct tb_layer *scope);
bool tb_rings_may_lend_creds(void);

#else

static inline bool tb_uses_rings(void)
{
	return false;
}

static inline void tb_rings_adopt_worker(struct tb_thread *worker)
{
}

static inline int tb_rings_admit(struct tb_layer *layer)
{
	return 0;
}

static inline void tb_rings_suspend_workers(int change)
{
}

static inline bool tb_rings_outlast(const struct tb_layer *scope)
{
	return false;
}

static inline bool tb_rings_may_lend_creds(void)
{
	return false;
}

#endif /* CONFIG_IO_URING */

#endif /* _SECURITY_THREADBOX_RINGS_H */
