/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the state of a thread
 */
#ifndef _SECURITY_THREADBOX_THREAD_H
#define _SECURITY_THREADBOX_THREAD_H

#include <linux/sched.h>
#include <linux/spinlock.h>

#include "policy.h"
#include "setup.h"

enum tb_layer_kind {
	TB_LAYER_THREAD,
	TB_LAYER_SCOPE,
	TB_LAYER_CEILING,
};

/**
 * struct tb_layer - one policy in force
 * @outer: The layer that was there before.
 * @usage: Only ceilings are shared; a child gets copies of a thread's layers.
 * @kind: enum tb_layer_kind.
 * @mode: THREADBOX_MODE_*.
 * @depth: Counts this layer and the outer ones.
 * @policy: What it allows.
 * @baseline: Asked about what @policy would refuse; may be NULL.
 * @label: The policy whose name it bears.
 * @since: When it was entered, in nanoseconds of the real-time clock.
 * @logged: Which uses complain mode has logged.
 */
struct tb_layer {
	struct tb_layer *outer;
	refcount_t usage;
	u8 kind;
	u8 mode;
	u8 depth;
	struct tb_policy *policy;
	struct tb_policy *baseline;
	struct tb_policy *label;
	s64 since;
	unsigned long logged;
};

/**
 * struct tb_thread - a task's security blob, and its entry in the table
 * @watch: The promises, and TB_FORBIDDEN, that some layer does not grant
 *	outright. Zero for an unconfined thread.
 * @lock: Covers changes to @watch and @layers, and reading another thread's.
 * @layers: Innermost first. Only the thread itself changes them.
 * @task: Not counted: the blob dies with it.
 * @node: In the table; under the table's lock, as are @tid and @tgid.
 * @tid: The key, in the initial namespace; 0 until the thread has an id.
 * @tgid: The rest of the key.
 * @collecting: THREADBOX_WHEN_COLLECTING, or 0.
 * @expected_peer: See tb_check_peer(). Only ever compared.
 * @next_name: For the next write to "promises".
 * @next_complain: Likewise.
 */
struct tb_thread {
	u32 watch;
	spinlock_t lock; /* nests inside all others */
	struct tb_layer *layers;
	struct task_struct *task;
	struct hlist_node node;
	pid_t tid;
	pid_t tgid;
	u32 collecting;
	const struct inode *expected_peer;
	char *next_name;
	bool next_complain;
};

extern atomic_t tb_layer_count;

static inline struct tb_thread *tb_thread(const struct task_struct *task)
{
	return task->security + tb_blob_sizes.lbs_task;
}

/* The whole cost of a hook for a thread that is unconfined, or has made @promises. */
static __always_inline bool tb_watched(u32 promises)
{
	return unlikely(READ_ONCE(tb_thread(current)->watch) & promises);
}

static inline bool tb_enforces(const struct tb_layer *layer)
{
	return layer->mode != THREADBOX_MODE_COMPLAIN;
}

/* Steps through the layers of @thread; starts and ends at NULL. */
static inline struct tb_layer *tb_next_layer(const struct tb_thread *thread,
					     const struct tb_layer *layer)
{
	return layer ? layer->outer : thread->layers;
}

struct tb_layer *tb_layer_create(enum tb_layer_kind kind, struct tb_policy *policy,
				 struct tb_policy *baseline);
void tb_layer_put(struct tb_layer *layer);
int tb_thread_declare(struct tb_policy *policy, struct tb_policy *baseline);
void tb_thread_describe(struct tb_thread *thread, struct threadbox_state *state);
void tb_thread_forget_next(struct tb_thread *thread);
bool tb_uses_io_uring(void);

#endif /* _SECURITY_THREADBOX_THREAD_H */
