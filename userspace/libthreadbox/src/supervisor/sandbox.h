/* SPDX-License-Identifier: MIT */
/* What the supervisor keeps for each filter. */
#ifndef THREADBOX_SUPERVISOR_SANDBOX_H
#define THREADBOX_SUPERVISOR_SANDBOX_H

#include "supervisor/supervisor.h"

/* The supervisor reads a copy of the baseline, because its callers may hold the library's lock. */
struct tb_baseline_copy {
	atomic_int references;
	unsigned long revision;
	bool is_canonical;
	struct tb_rules rules;
};

struct tb_layer {
	struct threadbox_policy *policy;
	/* This is NULL if the policy does without the baseline. */
	struct tb_baseline_copy *baseline;
	/* This is "thread", "ceiling" or "run", as in the log. */
	const char *kind;
	/* The promises that the policy has, or has rules for. */
	uint32_t reach;
	/* The policy's rules are all on ports, whose violations are errors in any mode. */
	bool has_only_ports;
	/* Files that are at least this new are the layer's temporary files. */
	const _Atomic int64_t *began;
	/* In complain mode, these promises have been logged as refused and as granted. */
	atomic_uint logged[2];
	struct tb_layer *outer;
};

/* A job for the thread that may allocate memory and start threads. */
struct tb_chore {
	struct tb_chore *next;
	void (*run)(struct tb_chore *chore);
};

struct tb_sandbox {
	/* This comes first, so that a chore leads to its sandbox. */
	struct tb_chore ending;
	atomic_int references;
	int listener, events;
	uint32_t duties;
	/* The sandbox keeps the supervisor's threads running. */
	bool is_counted;
	/* A caller with more seccomp filters than this has narrowed its sandbox. */
	long filters;
	struct tb_sandbox *previous, *next;
	struct tb_clocks clocks;
	size_t count;
	struct tb_layer layers[];
};

static inline bool tb_enforces(const struct tb_layer *layer)
{
	return !layer->policy->complain;
}

/* Returns whether an enforcing layer has none of @promises, and no rules for them. */
bool tb_sandbox_bars(const struct tb_sandbox *sandbox, uint32_t promises);
/* Replaces the path of each rule with its canonical form, if it has one. */
void tb_make_canonical(struct tb_rules *rules);

/* These are in threads.c. */

/* Set while the supervisor hands its work on, so that slow calls come to an end. */
extern atomic_bool tb_supervisor_is_leaving;
void tb_supervisor_forget(struct tb_sandbox *sandbox);

#endif
