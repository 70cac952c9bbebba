// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - layers: policies in force
 */

#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "layer.h"

static DEFINE_PER_CPU(long, layer_count);

/**
 * tb_layer_count() - count the layers of all threads, for finding leaks
 *
 * Return: Their number.
 */
long tb_layer_count(void)
{
	long count = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		count += per_cpu(layer_count, cpu);
	return count;
}

/**
 * tb_layer_create() - make a layer that is not in force yet
 * @room: The thread's own room for a layer. It is used if it is free, but not for a ceiling, which
 *	outlives the thread.
 * @kind: What the layer is to be.
 * @policy: What it allows.
 * @baseline: Asked about what @policy would refuse, or NULL.
 *
 * This takes over the caller's references to @policy and @baseline, even if it fails.
 *
 * Context: May sleep.
 * Return: A counted layer, or NULL if there is no memory.
 */
struct tb_layer *tb_layer_create(struct tb_layer *room, enum tb_layer_kind kind,
				 struct tb_policy *policy, struct tb_policy *baseline)
{
	bool embedded = kind != TB_LAYER_CEILING && !refcount_read(&room->usage);
	struct tb_layer *layer = embedded ? room : kmalloc(sizeof(*layer), GFP_KERNEL_ACCOUNT);

	if (!layer) {
		tb_policy_put(policy);
		tb_policy_put(baseline);
		return NULL;
	}
	*layer = (struct tb_layer) {
		.usage = REFCOUNT_INIT(1),
		.kind = kind,
		.mode = policy->mode,
		.embedded = embedded,
		.policy = policy,
		.baseline = baseline,
		.label = policy,
		.since = ktime_get_coarse_real_ns(),
	};
	this_cpu_inc(layer_count);
	return layer;
}

/**
 * tb_layer_copy() - copy a layer for a child, which keeps it for good even if it is a scope
 * @room: The child's own room for a layer.
 * @layer: The parent's layer.
 *
 * Context: May sleep.
 * Return: A counted layer, or NULL if there is no memory.
 */
struct tb_layer *tb_layer_copy(struct tb_layer *room, const struct tb_layer *layer)
{
	struct tb_layer *copy = tb_layer_create(room, TB_LAYER_THREAD, tb_policy_get(layer->policy),
						tb_policy_get(layer->baseline));

	if (!copy)
		return NULL;
	copy->mode = layer->mode;
	copy->runs = layer->runs;
	copy->is_step = layer->is_step;
	copy->since = layer->since;
	tb_layer_rename(copy, layer->label);
	return copy;
}

/**
 * tb_layer_rename() - give a layer the name of another policy
 * @layer: The layer.
 * @label: That policy. The layer takes a reference of its own.
 */
void tb_layer_rename(struct tb_layer *layer, struct tb_policy *label)
{
	if (label != layer->policy)
		tb_policy_get(label);
	if (layer->label != layer->policy)
		tb_policy_put(layer->label);
	layer->label = label;
}

/**
 * tb_layer_put() - give back a reference to a layer, in any context
 * @layer: The layer, or NULL. With its last reference, it puts the layers outside it too.
 */
void tb_layer_put(struct tb_layer *layer)
{
	while (layer && refcount_dec_and_test(&layer->usage)) {
		struct tb_layer *outer = layer->outer;

		tb_layer_rename(layer, layer->policy);
		tb_policy_put(layer->policy);
		tb_policy_put(layer->baseline);
		if (layer->events)
			tb_events_disown(layer->events);
		if (!layer->embedded)
			kfree(layer);
		this_cpu_dec(layer_count);
		layer = outer;
	}
}

/**
 * tb_layer_find_same() - find a layer that makes a new one needless
 * @list: The layers in force.
 * @layer: The new one.
 *
 * Repeating a declaration then uses no memory. The layer that is found keeps its own baseline,
 * whatever has since been added to it or taken out.
 *
 * Return: A layer of @list with the same policy as @layer, or NULL.
 */
struct tb_layer *tb_layer_find_same(struct tb_layer *list, const struct tb_layer *layer)
{
	for (; list; list = list->outer)
		if (list->kind == layer->kind && list->mode == layer->mode &&
		    list->runs == layer->runs && !list->events &&
		    (layer->baseline || !list->baseline) &&
		    tb_policy_same_rights(list->policy, layer->policy))
			return list;
	return NULL;
}
