// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - threads that use io_uring
 */

/*
 * A request runs on the thread that submitted it, at once or later, and then passes the usual
 * hooks. Or it runs on a worker, which has the layers that the thread had when the worker started.
 * So a thread can change its layers as long as no worker or request carries rights across.
 *
 * An event loop gets a worker by mere chance, as when lsof holds its epoll lock, and the last
 * worker never ends. So a step is not refused for one, but suspends it: until the step is left,
 * the worker may do nothing that needs a promise.
 */

#include <linux/cred.h>
#include <linux/io_uring_types.h>
#include <linux/sched/signal.h>

#include "check.h"
#include "rings.h"

/* The counter includes the references that the thread has taken ahead of its requests. */
static u32 requests_in_flight(void)
{
	struct io_uring_task *rings = current->io_uring;

	return rings ? percpu_counter_sum(&rings->inflight) - rings->cached_refs : 0;
}

/**
 * tb_rings_adopt_worker() - record whom a new worker or polling thread serves
 * @worker: The task, which the calling thread is starting. Workers start other workers too.
 */
void tb_rings_adopt_worker(struct tb_thread *worker)
{
	struct tb_thread *parent = tb_thread(current);

	worker->ring_owner = parent->ring_owner ?: parent;
	parent->started_workers++;
}

/* A polling thread serves whoever shares its ring, and is the one kind with no worker_private. */
static bool has_live_worker(bool only_polling)
{
	struct tb_thread *thread = tb_thread(current);
	struct task_struct *task;

	if (!thread->started_workers)
		return false;
	guard(rcu)();
	for_each_thread(current, task)
		if (tb_thread(task)->ring_owner == thread && !(task->flags & PF_EXITING) &&
		    !(only_polling && READ_ONCE(task->worker_private)))
			return true;
	return false;
}

/**
 * tb_rings_admit() - prepare a layer for a calling thread that uses io_uring
 * @layer: An enforcing layer that is about to be put in force.
 *
 * Return: 0, or -EBUSY if a worker would go on serving the thread without @layer.
 */
int tb_rings_admit(struct tb_layer *layer)
{
	const struct tb_thread *thread = tb_thread(current);

	layer->earlier_requests = requests_in_flight();
	layer->earlier_workers = thread->started_workers;
	layer->suspends_workers = layer->is_step && thread->started_workers;
	return has_live_worker(layer->is_step) ? -EBUSY : 0;
}

/**
 * tb_rings_suspend_workers() - count the calling thread's steps that suspend its workers
 * @change: 1 for a step that is entered, and -1 for one that is left.
 */
void tb_rings_suspend_workers(int change)
{
	struct tb_thread *owner = tb_thread(current), *thread;

	owner->suspending_steps += change;
	guard(spinlock_irqsave)(&owner->process->lock);
	list_for_each_entry(thread, &owner->process->threads, sibling) {
		if (thread->ring_owner != owner)
			continue;
		guard(spinlock)(&thread->lock);
		WRITE_ONCE(thread->is_suspended, owner->suspending_steps > 0);
		tb_thread_update_watch(thread);
	}
}

/**
 * tb_rings_outlast() - ask whether io_uring keeps the calling thread from leaving a scope
 * @scope: The scope.
 *
 * A request from inside it would run with the rights that come back, and a worker from inside it
 * would hold the thread's later requests to it.
 *
 * Return: true if there may be such a request or worker.
 */
bool tb_rings_outlast(const struct tb_layer *scope)
{
	return requests_in_flight() > scope->earlier_requests ||
	       (tb_thread(current)->started_workers != scope->earlier_workers &&
		has_live_worker(false));
}

static bool has_changed_creds(const struct tb_thread *thread)
{
	return thread->changed_creds ||
	       (thread->earlier_cred && thread->earlier_cred != current_real_cred());
}

/**
 * tb_rings_may_lend_creds() - ask why the calling thread has borrowed credentials
 *
 * A request borrows the credentials that its thread had when it was submitted, and only if they
 * have changed since.
 *
 * Return: true if they may be for a request, rather than for a filesystem's own work.
 */
bool tb_rings_may_lend_creds(void)
{
	return current->flags & PF_IO_WORKER ||
	       (has_changed_creds(tb_thread(current)) && requests_in_flight());
}

/* No hook sees a change of credentials, but each starts with a copy. So does fork(). */
static int hook_cred_prepare(struct cred *new, const struct cred *old, gfp_t gfp)
{
	struct tb_thread *thread = tb_thread(current);
	bool is_busy;

	if (!tb_uses_rings() || old != current_real_cred())
		return 0;
	is_busy = requests_in_flight();
	thread->changed_creds = is_busy && has_changed_creds(thread);
	thread->earlier_cred = is_busy ? old : NULL;
	return 0;
}

/* A request runs through the usual hooks, but for these two. */
static int hook_uring_override_creds(const struct cred *new)
{
	return tb_forbid_quietly("io_uring");
}

static int hook_uring_cmd(struct io_uring_cmd *cmd)
{
	return tb_forbid_quietly("io_uring");
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(cred_prepare, hook_cred_prepare),
	LSM_HOOK_INIT(uring_override_creds, hook_uring_override_creds),
	LSM_HOOK_INIT(uring_cmd, hook_uring_cmd),
};

void __init tb_add_ring_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
