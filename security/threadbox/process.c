// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the ceiling over a process
 */

#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "log.h"
#include "table.h"

static void init_process(struct tb_process *process)
{
	spin_lock_init(&process->lock);
	INIT_LIST_HEAD(&process->threads);
}

/**
 * tb_process_init() - give the first task its process
 * @first: That task, which was never cloned and is never freed.
 */
void __init tb_process_init(struct tb_thread *first)
{
	static struct tb_process process;

	init_process(&process);
	first->process = &process;
	list_add(&first->sibling, &process.threads);
}

/* Brings a thread under whatever now binds it. Needs the process's lock. */
static void bind_thread(struct tb_thread *thread)
{
	scoped_guard(spinlock, &thread->lock)
		tb_thread_update_watch(thread);
	if (!READ_ONCE(thread->watch))
		return;
	task_set_no_new_privs(thread->task);
	tb_table_add(thread);
}

/**
 * tb_process_join() - put a new task in its process, and under that one's ceilings
 * @child: The task, which has its layers by now.
 * @same_process: It is a thread of the calling process.
 *
 * Context: May sleep.
 * Return: 0 or -ENOMEM.
 */
int tb_process_join(struct tb_thread *child, bool same_process)
{
	struct tb_process *process = tb_thread(current)->process;

	if (!same_process) {
		struct tb_layer *ceilings = tb_ceilings(process);

		process = kzalloc(sizeof(*process), GFP_KERNEL_ACCOUNT);
		if (!process)
			return -ENOMEM;
		init_process(process);
		process->ceilings = ceilings;
		if (ceilings)
			refcount_inc(&ceilings->usage);
	}
	child->process = process;
	guard(spinlock_irqsave)(&process->lock);
	list_add(&child->sibling, &process->threads);
	/* A worker can start another, which lacks the same step. */
	child->is_suspended = tb_thread(current)->is_suspended;
	bind_thread(child);
	return 0;
}

/**
 * tb_process_leave() - take a task that is being freed out of its process, in any context
 * @thread: The task. The process is freed with its last.
 */
void tb_process_leave(struct tb_thread *thread)
{
	struct tb_process *process = thread->process;

	if (!process)
		return;
	scoped_guard(spinlock_irqsave, &process->lock) {
		list_del(&thread->sibling);
		if (!list_empty(&process->threads))
			return;
	}
	tb_layer_put(process->ceilings);
	kfree(process);
}

/**
 * tb_process_add_ceiling() - put a ceiling over every thread of a process
 * @process: The calling one.
 * @layer: The ceiling. This takes a reference of its own.
 *
 * Context: The caller holds cred_guard_mutex.
 */
void tb_process_add_ceiling(struct tb_process *process, struct tb_layer *layer)
{
	struct tb_thread *thread;

	guard(spinlock_irqsave)(&process->lock);
	layer->outer = process->ceilings;
	refcount_inc(&layer->usage);
	/* Pairs with tb_ceilings(). */
	smp_store_release(&process->ceilings, layer);
	list_for_each_entry(thread, &process->threads, sibling)
		bind_thread(thread);
}

/**
 * tb_process_adopt() - fit a layer that is being declared to the runs that its process is in
 * @process: The calling one.
 * @layer: The layer. In a learning run, it is put in complain mode.
 *
 * Context: May sleep.
 */
void tb_process_adopt(const struct tb_process *process, struct tb_layer *layer)
{
	bool learning = false;

	for (const struct tb_layer *run = tb_ceilings(process); run; run = run->outer) {
		if (!run->events)
			continue;
		layer->runs++;
		learning |= run->events->flags & THREADBOX_RUN_LEARN;
	}
	if (!learning)
		return;
	layer->mode = THREADBOX_MODE_COMPLAIN;
	if (!layer->events)
		tb_log_declaration(layer);
}

static bool has_tracer(struct tb_process *process)
{
	const struct tb_thread *thread;

	guard(rcu)();
	guard(spinlock_irqsave)(&process->lock);
	/* The list of a thread that is still being cloned may not have been set up. */
	list_for_each_entry(thread, &process->threads, sibling)
		if (tb_is_live(thread) && tb_is_tracer(thread))
			return true;
	return false;
}

/**
 * tb_process_restrict() - put a ceiling over the calling process, if its thread may
 * @layer: The ceiling. This takes a reference of its own if it keeps it.
 *
 * Context: May sleep.
 * Return: 0, or a negative errno.
 */
int tb_process_restrict(struct tb_layer *layer)
{
	struct tb_thread *thread = tb_thread(current);
	struct tb_process *process = thread->process;
	const struct tb_layer *same;
	int err = 0;

	/* It could make its siblings fail at a moment of its choosing. */
	for (const struct tb_layer *own = thread->layers; own; own = own->outer)
		if (tb_enforces(own))
			return -EPERM;
	tb_process_adopt(process, layer);
	if (tb_enforces(layer) && has_tracer(process))
		return -EACCES;
	/* Shuts out other ceilings, and a sibling's exec that has read no_new_privs already. */
	if (mutex_lock_killable(&current->signal->cred_guard_mutex))
		return -EINTR;
	same = tb_layer_find_same(process->ceilings, layer);
	/* A ceiling is shared, so it cannot be renamed; complain mode needs the right name. */
	if (!same || (!tb_enforces(layer) && strcmp(same->label->name, layer->label->name))) {
		if (tb_layers_are_full(process->ceilings))
			err = -E2BIG;
		else
			tb_process_add_ceiling(process, layer);
	}
	mutex_unlock(&current->signal->cred_guard_mutex);
	return err;
}
