/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - layers: policies in force
 */
#ifndef _SECURITY_THREADBOX_LAYER_H
#define _SECURITY_THREADBOX_LAYER_H

#include "events.h"
#include "policy.h"

#define TB_LOGGED_BITS 64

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
 * @runs: How many runs the thread was in when it was made; a run counts itself.
 * @embedded: It lies in a task's blob, and is not to be freed.
 * @lost: The promises that its TAINT rules, or the reader of its events, have taken away.
 * @is_step: It was entered by THREADBOX_ENTER_STEP.
 * @suspends_workers: While it is in force, the thread's earlier io_uring workers are suspended.
 * @tells: It was entered with THREADBOX_STEP_TELL.
 * @signal: See &struct threadbox_step.
 * @earlier_workers: How many io_uring workers the thread had started when it entered.
 * @earlier_requests: How many io_uring requests the thread had in flight when it entered.
 * @policy: What it allows.
 * @baseline: Asked about what @policy would refuse; may be NULL.
 * @label: The policy whose name it bears. Counted only if it is not @policy.
 * @since: When it was entered, in nanoseconds of the real-time clock.
 * @token: What leaves a scope.
 * @events: Makes a ceiling a run.
 * @logged: Which uses complain mode has logged.
 */
struct tb_layer {
	struct tb_layer *outer;
	refcount_t usage;
	u8 kind;
	u8 mode;
	u8 runs;
	bool embedded;
	atomic_t lost;
	bool is_step;
	bool suspends_workers;
	bool tells;
	u8 signal;
	u32 earlier_workers;
	u32 earlier_requests;
	struct tb_policy *policy;
	struct tb_policy *baseline;
	struct tb_policy *label;
	s64 since;
	u64 token;
	struct tb_events *events;
	DECLARE_BITMAP(logged, TB_LOGGED_BITS);
};

static inline bool tb_enforces(const struct tb_layer *layer)
{
	return layer->mode != THREADBOX_MODE_COMPLAIN;
}

static inline bool tb_is_observed(const struct tb_layer *layer)
{
	return layer->events && layer->events->flags & THREADBOX_RUN_OBSERVED;
}

static inline bool tb_layers_are_full(const struct tb_layer *list)
{
	unsigned int count = 0;

	for (; list; list = list->outer)
		count++;
	return count >= THREADBOX_LAYERS_MAX;
}

struct tb_layer *tb_layer_create(struct tb_layer *room, enum tb_layer_kind kind,
				 struct tb_policy *policy, struct tb_policy *baseline);
struct tb_layer *tb_layer_copy(struct tb_layer *room, const struct tb_layer *layer);
void tb_layer_put(struct tb_layer *layer);
void tb_layer_rename(struct tb_layer *layer, struct tb_policy *label);
struct tb_layer *tb_layer_find_same(struct tb_layer *list, const struct tb_layer *layer);
long tb_layer_count(void);

#endif /* _SECURITY_THREADBOX_LAYER_H */
