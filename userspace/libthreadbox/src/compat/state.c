// SPDX-License-Identifier: MIT
/* How a thread learns which compat sandbox it is in. */

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>

#include "compat/state.h"

/* The answer to TB_PROBE_USABLE has these bits beside the promises. */
#define KILLS (1U << 7)
#define HAS_RULES (1U << 8)
/* The answer to TB_PROBE_DEPTH is the number of layers, plus this for each ceiling. */
#define CEILING 32

static _Thread_local char thread_name[THREADBOX_NAME_SIZE];

/* Returns the newest filter's answer, or -1 if no filter answers. */
static int probe(enum tb_probe command, uint64_t argument)
{
	if (prctl(PR_THREADBOX, (unsigned long)command, (unsigned long)argument, 0UL, 0UL) == 0 ||
	    !(errno & TB_ANSWERED))
		return -1;
	return errno & ~TB_ANSWERED;
}

bool tb_compat_get_state(struct threadbox_state *state)
{
	int usable = probe(TB_PROBE_USABLE, 0), depth;

	if (usable < 0)
		return false;
	depth = probe(TB_PROBE_DEPTH, 0);
	*state = (struct threadbox_state) {
		.promises = usable & THREADBOX_PROMISE_ALL,
		.usable = usable & THREADBOX_PROMISE_ALL,
		.declared = probe(TB_PROBE_DECLARED, 0),
		.mode = (usable & KILLS) ? THREADBOX_MODE_KILL : THREADBOX_MODE_DENY,
		.flags = THREADBOX_STATE_INHERIT |
			 ((usable & HAS_RULES) ? THREADBOX_STATE_RULES : 0),
		.layers = depth % CEILING,
		.ceilings = depth / CEILING,
	};
	memcpy(state->name, thread_name, sizeof(state->name));
	return true;
}

bool tb_compat_has_filter(uint64_t identity)
{
	return probe(TB_PROBE_IDENTITY, identity) >= 0;
}

void tb_compat_answers(const struct threadbox_policy *policy, const struct threadbox_state *before,
		       bool ceiling, uint32_t answers[TB_ANSWERS])
{
	bool has_rules = before->flags & THREADBOX_STATE_RULES || policy->rules.path_count ||
			 policy->rules.address_count;
	bool kills = before->mode == THREADBOX_MODE_KILL || !policy->deny;

	answers[0] = (before->usable & policy->promises) | (kills ? KILLS : 0) |
		     (has_rules ? HAS_RULES : 0);
	answers[1] = before->declared & (ceiling ? THREADBOX_PROMISE_ALL : policy->promises);
	answers[2] = before->layers + before->ceilings * CEILING + (ceiling ? CEILING : 1);
}

void tb_compat_set_name(const char name[THREADBOX_NAME_SIZE])
{
	memcpy(thread_name, name, sizeof(thread_name));
}
