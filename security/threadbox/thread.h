/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the state of a thread
 */
#ifndef _SECURITY_THREADBOX_THREAD_H
#define _SECURITY_THREADBOX_THREAD_H

#include <linux/sched.h>
#include <linux/spinlock.h>

#include "process.h"
#include "setup.h"

struct tb_inbox;

/**
 * struct tb_thread - a task's security blob, and its entry in the table
 * @watch: The promises, and TB_FORBIDDEN, that some layer does not grant
 *	outright. Zero for an unconfined thread.
 * @lock: Covers changes to @watch and @layers, and reading another thread's.
 * @layers: Innermost first. Only the thread itself changes them.
 * @process: Holds the ceilings.
 * @sibling: In the list of @process.
 * @task: Not counted: the blob dies with it.
 * @node: In the table; under the table's lock, as are @tid and @tgid.
 * @tid: The key, in the initial namespace; 0 until the thread has an id.
 * @tgid: The rest of the key.
 * @collecting: THREADBOX_WHEN_COLLECTING, or 0.
 * @expected_peer: See tb_check_peer(). Only ever compared.
 * @next_run: The ceiling for the next exec.
 * @next_name: For the next write to "promises".
 * @next_complain: Likewise.
 * @is_suspended: It is an io_uring worker that lacks a step of its owner. Changes under the
 *	lock of @process as well.
 * @suspending_steps: How many of its steps suspend its io_uring workers.
 * @changed_creds: It has had other credentials than @earlier_cred, with requests in flight.
 * @started_workers: How many io_uring workers it has started, alive or not.
 * @earlier_cred: What it last copied its credentials from, if io_uring then had requests of it
 *	in flight. Only ever compared.
 * @ring_owner: For an io_uring worker, the thread that it serves. Only ever compared.
 * @inbox: The records of its violations, or NULL. Only the thread itself sets this.
 * @founder_inbox: That of the thread whose step it has inherited, or NULL.
 * @room: For one layer. Most threads have no more, and then allocate nothing.
 */
struct tb_thread {
	u32 watch;
	spinlock_t lock; /* a leaf */
	struct tb_layer *layers;
	struct tb_process *process;
	struct list_head sibling;
	struct task_struct *task;
	struct hlist_node node;
	pid_t tid;
	pid_t tgid;
	u32 collecting;
	const struct inode *expected_peer;
	struct tb_layer *next_run;
	char *next_name;
	bool next_complain;
	bool is_suspended;
	u8 suspending_steps;
	bool changed_creds;
	u32 started_workers;
	const struct cred *earlier_cred;
	const struct tb_thread *ring_owner;
	struct tb_inbox *inbox;
	struct tb_inbox *founder_inbox;
	struct tb_layer room;
};

static inline struct tb_thread *tb_thread(const struct task_struct *task)
{
	return task->security + tb_blob_sizes.lbs_task;
}

/* The whole cost of a hook for a thread that is unconfined, or has made @promises. */
static __always_inline bool tb_watched(u32 promises)
{
	return unlikely(READ_ONCE(tb_thread(current)->watch) & promises);
}

/* No hook sees what a tracer does once it has attached. */
static inline bool tb_is_tracer(const struct tb_thread *thread)
{
	return !list_empty(&thread->task->ptraced);
}

/* Steps through the layers of @thread and then its ceilings; starts and ends at NULL. */
static inline struct tb_layer *tb_next_layer(const struct tb_thread *thread,
					     const struct tb_layer *layer)
{
	struct tb_layer *next = layer ? layer->outer : thread->layers;

	if (next || (layer && layer->kind == TB_LAYER_CEILING))
		return next;
	return tb_ceilings(thread->process);
}

void tb_thread_update_watch(struct tb_thread *thread);
int tb_thread_declare(struct tb_layer *layer);
int tb_thread_enter_scope(struct tb_layer *layer);
int tb_thread_start_run(struct tb_layer *layer);
int tb_thread_leave_scope(u64 token);
void tb_thread_describe(struct tb_thread *thread, struct threadbox_state *state);
void tb_thread_forget_next(struct tb_thread *thread);

#endif /* _SECURITY_THREADBOX_THREAD_H */
