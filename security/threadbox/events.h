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
#include <uapi/linux/threadbox.h>

enum tb_wording {
	/* The line begins with words for a person, as in the log. */
	TB_SENTENCE,
	/* It holds only key=value fields, for a program. */
	TB_FIELDS,
};

/**
 * struct tb_events - the lines of one run, on their way to whoever started it
 * @usage: Held by its descriptor, and by the run's ceiling.
 * @user: Whoever opened it, and pays for its lines.
 * @claimed: A run has it.
 * @flags: THREADBOX_RUN_* bits.
 * @last_id: Counts the questions.
 * @writers: Threads wait here for an answer, or for the reader to catch up.
 * @readers: Its lock covers the fields that follow.
 * @lines: Oldest first.
 * @bytes: The memory that @lines takes.
 * @dropped: Lines lost since the reader was last told.
 * @questions: Those that have no answer yet.
 * @lost: The promises that the run has lost, or NULL unless its ceiling is alive.
 * @closed: Nobody will read any more.
 */
struct tb_events {
	refcount_t usage;
	struct tb_user *user;
	atomic_t claimed;
	u32 flags;
	atomic64_t last_id;
	wait_queue_head_t writers;
	wait_queue_head_t readers;
	struct list_head lines;
	size_t bytes;
	unsigned long dropped;
	struct list_head questions;
	atomic_t *lost;
	bool closed;
};

extern const struct file_operations tb_events_fops;

struct tb_events *tb_events_claim(int fd, u32 flags, atomic_t *lost);
void tb_events_disown(struct tb_events *events);
bool tb_events_send(struct tb_events *events, const char *text, gfp_t gfp);
void tb_events_keep_pace(struct tb_events *events);
int tb_events_ask(struct tb_events *events, u64 id, const char *text);

static inline enum tb_wording tb_wording_of(const struct tb_events *events)
{
	return events->flags & THREADBOX_RUN_FIELDS ? TB_FIELDS : TB_SENTENCE;
}

static inline u64 tb_events_next_id(struct tb_events *events)
{
	return atomic64_inc_return(&events->last_id);
}

#endif /* _SECURITY_THREADBOX_EVENTS_H */
