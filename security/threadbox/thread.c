// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the state of a thread
 */

#include <linux/binfmts.h>
#include <linux/slab.h>

#include "check.h"
#include "clone.h"
#include "compat.h"
#include "inbox.h"
#include "rings.h"
#include "table.h"
#include "thread.h"

/**
 * tb_thread_update_watch() - work out what the hooks must look at for a thread
 * @thread: The thread, whose layers or ceilings have changed.
 *
 * Context: The caller holds the thread's lock.
 */
void tb_thread_update_watch(struct tb_thread *thread)
{
	const struct tb_layer *layer = NULL;
	u32 watch = thread->is_suspended ? TB_EVERYTHING : 0;

	while ((layer = tb_next_layer(thread, layer))) {
		watch |= layer->policy->watch | (tb_enforces(layer) ? 0 : TB_EVERYTHING);
		if (unlikely(tb_is_observed(layer)))
			watch |= TB_EVERYTHING | TB_OBSERVED;
	}
	WRITE_ONCE(thread->watch, watch);
}

static int admit(const struct tb_thread *thread, struct tb_layer *new)
{
	/* Only a ceiling is shared, as what is lost must be. */
	if (new->policy->paths.losable)
		return -EINVAL;
	if (tb_ceilings(thread->process))
		tb_process_adopt(thread->process, new);
	for (const struct tb_layer *layer = thread->layers; layer; layer = layer->outer)
		if (tb_enforces(layer) && new->policy->promises & ~layer->policy->promises &&
		    !layer->is_step && !new->is_step)
			return -EPERM;
	if (!tb_enforces(new))
		return 0;
	if (tb_is_tracer(thread))
		return -EACCES;
	return tb_uses_rings() ? tb_rings_admit(new) : 0;
}

static int push(struct tb_thread *thread, struct tb_layer *layer)
{
	if (tb_layers_are_full(thread->layers))
		return -E2BIG;
	layer->outer = thread->layers;
	refcount_inc(&layer->usage);
	task_set_no_new_privs(current);
	if (!READ_ONCE(thread->tid))
		tb_table_add(thread);
	guard(spinlock_irqsave)(&thread->lock);
	thread->layers = layer;
	tb_thread_update_watch(thread);
	return 0;
}

/**
 * tb_thread_declare() - confine the calling thread for good
 * @layer: The layer. This takes a reference of its own if it keeps it.
 *
 * Context: May sleep.
 * Return: 0, or a negative errno.
 */
int tb_thread_declare(struct tb_layer *layer)
{
	struct tb_thread *thread = tb_thread(current);
	struct tb_layer *same;
	int err = admit(thread, layer);

	if (err)
		return err;
	same = tb_layer_find_same(thread->layers, layer);
	if (!same)
		return push(thread, layer);

	/* A pooled thread says the same again and again, under each handler's name. */
	if (strcmp(same->label->name, layer->label->name)) {
		guard(spinlock_irqsave)(&thread->lock);
		tb_layer_rename(same, layer->label);
		bitmap_zero(same->logged, TB_LOGGED_BITS);
	}
	return 0;
}

/* Returns 1 if the step asks to be told of records, and there are some. */
static int tell(const struct tb_thread *thread, const struct tb_layer *layer)
{
	return layer->tells && tb_inbox_has_records(thread->inbox);
}

/**
 * tb_thread_enter_scope() - confine the calling thread until it gives the layer's token back
 * @layer: A scope or step. This takes a reference of its own if it succeeds.
 *
 * Context: May sleep.
 * Return: 0; 1 if the step asks to be told of records, and there are some; or a negative errno.
 */
int tb_thread_enter_scope(struct tb_layer *layer)
{
	struct tb_thread *thread = tb_thread(current);
	int err = admit(thread, layer) ?: push(thread, layer);

	if (!err && layer->suspends_workers)
		tb_rings_suspend_workers(1);
	return err ?: tell(thread, layer);
}

/**
 * tb_thread_start_run() - set the ceiling that the calling thread's next exec puts in force
 * @layer: The ceiling. This takes a reference of its own if it succeeds.
 *
 * It has no siblings to harm, as it takes effect after exec has ended them.
 *
 * Context: May sleep.
 * Return: 0, or a negative errno.
 */
int tb_thread_start_run(struct tb_layer *layer)
{
	struct tb_thread *thread = tb_thread(current);

	if (tb_layers_are_full(tb_ceilings(thread->process)))
		return -E2BIG;
	layer->runs = 1;
	tb_process_adopt(thread->process, layer);
	if (tb_enforces(layer) && tb_is_tracer(thread))
		return -EACCES;
	task_set_no_new_privs(current);
	refcount_inc(&layer->usage);
	tb_layer_put(thread->next_run);
	thread->next_run = layer;
	return 0;
}

/*
 * Returns the link to the scope that @token may leave, or NULL. What was declared inside a scope
 * stays, so the scope need not be the first layer.
 */
static struct tb_layer **find_scope(struct tb_thread *thread, u64 token)
{
	bool is_innermost = true;

	for (struct tb_layer **link = &thread->layers; *link; link = &(*link)->outer) {
		const struct tb_layer *layer = *link;

		if (layer->kind != TB_LAYER_SCOPE)
			continue;
		if (layer->token == token)
			return is_innermost || layer->is_step ? link : NULL;
		is_innermost &= layer->is_step;
	}
	return NULL;
}

static int refuse_token(const struct tb_layer *layer)
{
	while (layer && layer->kind != TB_LAYER_SCOPE)
		layer = layer->outer;
	return layer && !tb_enforces(layer) ? -EPERM : tb_kill_for(layer, "leave_scope");
}

/**
 * tb_thread_leave_scope() - take a scope or step off the calling thread
 * @token: What entering it gave. A wrong one kills, unless the scope only complains.
 *
 * Return: As for tb_thread_enter_scope().
 */
int tb_thread_leave_scope(u64 token)
{
	struct tb_thread *thread = tb_thread(current);
	struct tb_layer **link = find_scope(thread, token);
	struct tb_layer *layer;
	bool is_outlasted;
	int result;

	if (!link)
		return refuse_token(thread->layers);
	layer = *link;
	is_outlasted = tb_uses_rings() && tb_enforces(layer) && tb_rings_outlast(layer);
	scoped_guard(spinlock_irqsave, &thread->lock) {
		if (is_outlasted) {
			layer->kind = TB_LAYER_THREAD;
			return -EBUSY;
		}
		*link = layer->outer;
		tb_thread_update_watch(thread);
	}
	if (layer->suspends_workers)
		tb_rings_suspend_workers(-1);
	result = tell(thread, layer);
	layer->outer = NULL;
	tb_layer_put(layer);
	return result;
}

/**
 * tb_thread_describe() - sum up the sandbox of any thread, in any context
 * @thread: The thread.
 * @state: Receives the summary.
 */
void tb_thread_describe(struct tb_thread *thread, struct threadbox_state *state)
{
	const struct tb_layer *layer = NULL;

	*state = (struct threadbox_state) {
		.promises = THREADBOX_PROMISE_ALL,
		.usable = THREADBOX_PROMISE_ALL,
		.declared = THREADBOX_PROMISE_ALL,
		.mode = THREADBOX_MODE_COMPLAIN,
	};
	guard(spinlock_irqsave)(&thread->lock);
	while ((layer = tb_next_layer(thread, layer))) {
		state->promises &= layer->policy->promises;
		if (tb_enforces(layer))
			state->usable &= layer->policy->promises & ~atomic_read(&layer->lost);
		if (layer->kind != TB_LAYER_CEILING)
			state->declared &= layer->policy->promises;
		state->mode = min_t(u32, state->mode, layer->mode);
		state->layers += layer->kind != TB_LAYER_CEILING;
		state->scopes += layer->kind == TB_LAYER_SCOPE;
		state->ceilings += layer->kind == TB_LAYER_CEILING;
		if (layer->policy->inherit)
			state->flags |= THREADBOX_STATE_INHERIT;
		if (layer->policy->paths.count || layer->policy->addresses.count)
			state->flags |= THREADBOX_STATE_RULES;
		if (layer->events && layer->events->flags & THREADBOX_RUN_LEARN)
			state->flags |= THREADBOX_STATE_LEARNING;
		if (!state->name[0])
			strscpy(state->name, layer->label->name);
	}
}

/**
 * tb_thread_forget_next() - drop the name and mode that wait for a write to "promises"
 * @thread: The calling one.
 */
void tb_thread_forget_next(struct tb_thread *thread)
{
	kfree(thread->next_name);
	thread->next_name = NULL;
	thread->next_complain = false;
}

static int inherit_layers(struct tb_thread *child, const struct tb_layer *from, bool all)
{
	struct tb_layer **tail = &child->layers;

	for (; from; from = from->outer) {
		if (!all && !from->policy->inherit)
			continue;
		*tail = tb_layer_copy(&child->room, from);
		if (!*tail)
			return -ENOMEM;
		tail = &(*tail)->outer;
	}
	return 0;
}

static struct tb_thread *init_thread(struct task_struct *task)
{
	struct tb_thread *thread = tb_thread(task);

	spin_lock_init(&thread->lock);
	thread->task = task;
	return thread;
}

#ifdef TB_HAVE_WIDE_CLONE_FLAGS
static int hook_task_alloc(struct task_struct *task, u64 clone_flags)
#else
static int hook_task_alloc(struct task_struct *task, unsigned long clone_flags)
#endif
{
	struct tb_thread *child = init_thread(task);
	/* A worker is the kernel's idea, and acts for the thread that caused it. */
	bool worker = task->flags & (PF_IO_WORKER | PF_USER_WORKER);
	int err = tb_watched(TB_FORBIDDEN) && !worker ? tb_check_clone(clone_flags) : 0;

	if (task->flags & PF_IO_WORKER)
		tb_rings_adopt_worker(child);
	err = err ?: inherit_layers(child, tb_thread(current)->layers, worker);
	err = err ?: tb_inbox_inherit(child);
	return err ?: tb_process_join(child, clone_flags & CLONE_THREAD);
}

/* Also runs after a failed clone, perhaps on a blob that is still all zeros. */
static void hook_task_free(struct task_struct *task)
{
	struct tb_thread *thread = tb_thread(task);

	tb_process_leave(thread);
	tb_table_remove(thread);
	tb_layer_put(thread->layers);
	tb_layer_put(thread->next_run);
	tb_inbox_put(thread->inbox);
	tb_inbox_put(thread->founder_inbox);
	kfree(thread->next_name);
}

static void hook_bprm_committed_creds(const struct linux_binprm *bprm)
{
	struct tb_thread *thread = tb_thread(current);

	/* The new program did not ask for these. */
	tb_thread_forget_next(thread);
	thread->collecting = 0;
	/* Its io_uring workers have ended. */
	thread->started_workers = 0;
	thread->suspending_steps = 0;
	/* Whatever it has learnt of the old one's tokens is worth nothing. */
	scoped_guard(spinlock_irqsave, &thread->lock) {
		for (struct tb_layer *layer = thread->layers; layer; layer = layer->outer)
			layer->kind = TB_LAYER_THREAD;
	}
	if (thread->next_run) {
		tb_process_add_ceiling(thread->process, thread->next_run);
		tb_layer_put(thread->next_run);
		thread->next_run = NULL;
	}
	/* A thread that was not the leader has now taken the leader's id. */
	if (!hlist_unhashed_lockless(&thread->node))
		tb_table_add(thread);
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(task_alloc, hook_task_alloc),
	LSM_HOOK_INIT(task_free, hook_task_free),
	LSM_HOOK_INIT(bprm_committed_creds, hook_bprm_committed_creds),
};

void __init tb_add_thread_hooks(void)
{
	tb_process_init(init_thread(current));
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
