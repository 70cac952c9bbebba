/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the event channel of a run
 */
#ifndef _SECURITY_THREADBOX_EVENTS_H
#define _SECURITY_THREADBOX_EVENTS_H

#include <linux/list.h>
#include <linux/refcount.h>
#include <linux/types.h>
#include <linux/wait.h>

/**
 * struct tb_events - the lines of one run, on their way to whoever started it
 * @usage: Held by its descriptor, and by the run's ceiling.
 * @claimed: A run has it.
 * @flags: THREADBOX_RUN_* bits.
 * @readers: Its lock covers the fields that follow.
 * @lines: Oldest first.
 * @bytes: The memory that @lines takes.
 * @dropped: Lines lost since the reader was last told.
 * @closed: Nobody will read any more.
 */
struct tb_events {
	refcount_t usage;
	atomic_t claimed;
	u32 flags;
	wait_queue_head_t readers;
	struct list_head lines;
	size_t bytes;
	unsigned long dropped;
	bool closed;
};

extern const struct file_operations tb_events_fops;

struct tb_events *tb_events_claim(int fd, u32 flags);
void tb_events_put(struct tb_events *events);
void tb_events_send(struct tb_events *events, const char *text, gfp_t gfp);

#endif /* _SECURITY_THREADBOX_EVENTS_H */
