// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the state of a thread
 */

#include <linux/binfmts.h>
#include <linux/slab.h>

#include "compat.h"
#include "table.h"
#include "thread.h"

atomic_t tb_layer_count;

/* Takes references of its own. */
struct tb_layer *tb_layer_create(enum tb_layer_kind kind, struct tb_policy *policy,
				 struct tb_policy *baseline)
{
	struct tb_layer *layer = kmalloc(sizeof(*layer), GFP_KERNEL_ACCOUNT);

	if (!layer)
		return NULL;
	*layer = (struct tb_layer) {
		.usage = REFCOUNT_INIT(1),
		.kind = kind,
		.mode = policy->mode,
		.policy = tb_policy_get(policy),
		.baseline = tb_policy_get(baseline),
		.label = tb_policy_get(policy),
		.since = ktime_get_coarse_real_ns(),
	};
	atomic_inc(&tb_layer_count);
	return layer;
}

void tb_layer_put(struct tb_layer *layer)
{
	while (layer && refcount_dec_and_test(&layer->usage)) {
		struct tb_layer *outer = layer->outer;

		tb_policy_put(layer->policy);
		tb_policy_put(layer->baseline);
		tb_policy_put(layer->label);
		kfree(layer);
		atomic_dec(&tb_layer_count);
		layer = outer;
	}
}

static void update_watch(struct tb_thread *thread)
{
	const struct tb_layer *layer = NULL;
	u32 watch = 0;

	while ((layer = tb_next_layer(thread, layer)))
		watch |= tb_enforces(layer) ? layer->policy->watch : TB_EVERYTHING;
	WRITE_ONCE(thread->watch, watch);
}

bool tb_uses_io_uring(void)
{
#ifdef CONFIG_IO_URING
	if (current->io_uring)
		return true;
#endif
	return current->flags & PF_IO_WORKER;
}

static int may_add(const struct tb_thread *thread, const struct tb_policy *policy)
{
	for (const struct tb_layer *layer = thread->layers; layer; layer = layer->outer)
		if (tb_enforces(layer) && policy->promises & ~layer->policy->promises)
			return -EPERM;
	/* Its io_uring workers would go on with the rights that it had. */
	if (policy->mode != THREADBOX_MODE_COMPLAIN && tb_uses_io_uring())
		return -EBUSY;
	return 0;
}

static struct tb_layer *push(struct tb_thread *thread, enum tb_layer_kind kind,
			     struct tb_policy *policy, struct tb_policy *baseline)
{
	unsigned int depth = thread->layers ? thread->layers->depth : 0;
	struct tb_layer *layer;

	if (depth >= THREADBOX_LAYERS_MAX)
		return ERR_PTR(-E2BIG);
	layer = tb_layer_create(kind, policy, baseline);
	if (!layer)
		return ERR_PTR(-ENOMEM);
	layer->depth = depth + 1;
	layer->outer = thread->layers;
	task_set_no_new_privs(current);
	if (!READ_ONCE(thread->tid))
		tb_table_add(thread);
	guard(spinlock_irqsave)(&thread->lock);
	thread->layers = layer;
	update_watch(thread);
	return layer;
}

static struct tb_layer *find_same(const struct tb_thread *thread, const struct tb_policy *policy,
				  const struct tb_policy *baseline)
{
	for (struct tb_layer *layer = thread->layers; layer; layer = layer->outer)
		if (layer->kind == TB_LAYER_THREAD && layer->mode == policy->mode &&
		    (baseline || !layer->baseline) && tb_policy_same_rights(layer->policy, policy))
			return layer;
	return NULL;
}

/* Confines the calling thread for good. */
int tb_thread_declare(struct tb_policy *policy, struct tb_policy *baseline)
{
	struct tb_thread *thread = tb_thread(current);
	struct tb_layer *layer;
	int err = may_add(thread, policy);

	if (err)
		return err;
	layer = find_same(thread, policy, baseline);
	if (!layer)
		return PTR_ERR_OR_ZERO(push(thread, TB_LAYER_THREAD, policy, baseline));

	/* A pooled thread says the same again and again, under each handler's name. */
	if (strcmp(layer->label->name, policy->name)) {
		guard(spinlock_irqsave)(&thread->lock);
		tb_policy_put(layer->label);
		layer->label = tb_policy_get(policy);
		layer->logged = 0;
	}
	return 0;
}

void tb_thread_describe(struct tb_thread *thread, struct threadbox_state *state)
{
	const struct tb_layer *layer = NULL;

	*state = (struct threadbox_state) {
		.promises = THREADBOX_PROMISE_ALL,
		.usable = THREADBOX_PROMISE_ALL,
		.mode = THREADBOX_MODE_COMPLAIN,
	};
	guard(spinlock_irqsave)(&thread->lock);
	while ((layer = tb_next_layer(thread, layer))) {
		state->promises &= layer->policy->promises;
		if (tb_enforces(layer))
			state->usable &= layer->policy->promises;
		state->mode = min_t(u32, state->mode, layer->mode);
		state->layers += layer->kind != TB_LAYER_CEILING;
		state->scopes += layer->kind == TB_LAYER_SCOPE;
		state->ceilings += layer->kind == TB_LAYER_CEILING;
		if (layer->policy->inherit)
			state->flags |= THREADBOX_STATE_INHERIT;
		if (layer->policy->paths.count || layer->policy->addresses.count)
			state->flags |= THREADBOX_STATE_RULES;
		if (!state->name[0])
			strscpy(state->name, layer->label->name);
	}
}

void tb_thread_forget_next(struct tb_thread *thread)
{
	kfree(thread->next_name);
	thread->next_name = NULL;
	thread->next_complain = false;
}

/* The child's copies are its own for good: it can leave none of them. */
static int inherit_layers(struct tb_thread *child, const struct tb_layer *from, bool all)
{
	struct tb_layer **tail = &child->layers;
	unsigned int depth = 0;

	for (; from; from = from->outer) {
		struct tb_layer *copy;

		if (!all && !from->policy->inherit)
			continue;
		copy = tb_layer_create(TB_LAYER_THREAD, from->policy, from->baseline);
		if (!copy)
			return -ENOMEM;
		copy->mode = from->mode;
		copy->since = from->since;
		tb_policy_put(copy->label);
		copy->label = tb_policy_get(from->label);
		*tail = copy;
		tail = &copy->outer;
		depth++;
	}
	for (struct tb_layer *layer = child->layers; layer; layer = layer->outer)
		layer->depth = depth--;
	return 0;
}

static int hook_task_alloc(struct task_struct *task, tb_clone_flags_t clone_flags)
{
	struct tb_thread *child = tb_thread(task);
	int err;

	spin_lock_init(&child->lock);
	child->task = task;
	/* A worker acts for the thread that caused it. */
	err = inherit_layers(child, tb_thread(current)->layers,
			     task->flags & (PF_IO_WORKER | PF_USER_WORKER));
	if (err)
		return err;
	update_watch(child);
	if (child->watch)
		tb_table_add(child);
	return 0;
}

/* Also runs after a failed clone, perhaps on a blob that is still all zeros. */
static void hook_task_free(struct task_struct *task)
{
	struct tb_thread *thread = tb_thread(task);

	tb_table_remove(thread);
	tb_layer_put(thread->layers);
	kfree(thread->next_name);
}

static void hook_bprm_committed_creds(const struct linux_binprm *bprm)
{
	struct tb_thread *thread = tb_thread(current);

	/* The new program did not ask for these. */
	tb_thread_forget_next(thread);
	thread->collecting = 0;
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
	security_add_hooks(hooks, ARRAY_SIZE(hooks), &tb_lsmid);
}
