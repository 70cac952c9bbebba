// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - layers: policies in force
 */

#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "layer.h"

static DEFINE_PER_CPU(long, layer_count);

long tb_layer_count(void)
{
	long count = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		count += per_cpu(layer_count, cpu);
	return count;
}

/*
 * Uses the thread's own @room if that is free, but not for a ceiling, which outlives it.
 * Takes over the caller's references to @policy and @baseline, even if it fails.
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

/* The copy is a child's own for good, even if the original is a scope. */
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

void tb_layer_rename(struct tb_layer *layer, struct tb_policy *label)
{
	if (label != layer->policy)
		tb_policy_get(label);
	if (layer->label != layer->policy)
		tb_policy_put(layer->label);
	layer->label = label;
}

/* Puts the outer layers too. */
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

/*
 * Returns an existing layer with the same policy as @layer, so that repeating a declaration uses
 * no memory. That layer keeps its own baseline, whatever has since been added to it or taken out.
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

bool tb_layers_are_full(const struct tb_layer *list)
{
	unsigned int count = 0;

	for (; list; list = list->outer)
		count++;
	return count >= THREADBOX_LAYERS_MAX;
}
