// SPDX-License-Identifier: MIT
/* Counting the process's violations, in a fixed amount of memory. */

#include "common/arrays.h"
#include "common/lock.h"
#include "violations/violation.h"

#define COUNTERS 8192
/* A client may choose the target, so one sandbox and promise get only this many counters. */
#define TARGETS_MAX 100

struct counter {
	/* This is 0 if the counter is free. */
	uint64_t identity;
	uint64_t count;
};

static struct counter counters[COUNTERS];
static size_t used;

static uint64_t mix_text(uint64_t hash, const char *text)
{
	do
		hash = tb_mix(hash, (unsigned char)*text);
	while (*text++);
	return hash ?: 1;
}

/* Returns the counter, or NULL if it would be a new one and @limit of them are in use. */
static struct counter *counter_for(uint64_t identity, size_t limit)
{
	size_t index = identity % COUNTERS;

	while (counters[index].identity && counters[index].identity != identity)
		index = (index + 1) % COUNTERS;
	if (!counters[index].identity) {
		if (used >= limit)
			return NULL;
		used++;
		counters[index].identity = identity;
	}
	return &counters[index];
}

/* Targets get half of the counters at most, so that a new kind of violation still finds one. */
static struct counter *counter_for_target(uint64_t kind, const char *target)
{
	struct counter *targets = counter_for(mix_text(kind, "targets"), COUNTERS / 2), *counter;
	bool has_room = targets && targets->count < TARGETS_MAX;

	counter = counter_for(mix_text(mix_text(kind, "target"), target),
			      has_room ? COUNTERS / 2 : 0);
	if (counter && !counter->count)
		targets->count++;
	return counter;
}

void tb_tally(struct tb_violation *violation)
{
	static struct counter all_others = { .identity = 1 };
	struct threadbox_violation *told = &violation->told;
	uint64_t kind = mix_text(told->refused + 2 * told->is_in_work + 1, told->sandbox);
	struct counter *counter;

	kind = mix_text(kind, *told->promise ? told->promise : told->operation);
	tb_lock();
	if (violation->depends_on_target)
		counter = counter_for_target(kind, told->target);
	else
		counter = counter_for(mix_text(kind, told->cure), COUNTERS - 1);
	told->stands_for_more = !counter;
	counter = counter ?: counter_for(kind, COUNTERS - 1) ?: &all_others;
	told->is_first = !counter->count;
	told->identity = counter->identity;
	told->count = counter->count += told->count;
	tb_unlock();
}
