// SPDX-License-Identifier: MIT
/* How a thread learns which compat sandbox it is in. */

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>

#include "compat/state.h"
#include "supervisor/supervisor.h"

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
	uint32_t supervision;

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
	supervision = tb_compat_supervision();
	if (supervision & TB_ONLY_COMPLAINS) {
		state->mode = THREADBOX_MODE_COMPLAIN;
		state->promises = state->declared;
	}
	if (supervision & TB_DUTY_LEARN)
		state->flags |= THREADBOX_STATE_LEARNING;
	memcpy(state->name, thread_name, sizeof(state->name));
	return true;
}

bool tb_compat_has_filter(uint64_t identity)
{
	return probe(TB_PROBE_IDENTITY, identity) >= 0;
}

uint32_t tb_compat_supervision(void)
{
	int answer = probe(TB_PROBE_SUPERVISION, 0);

	return answer < 0 ? 0 : answer;
}

struct threadbox_state tb_compat_state_or_none(void)
{
	struct threadbox_state state = {
		.usable = THREADBOX_PROMISE_ALL,
		.declared = THREADBOX_PROMISE_ALL,
		.mode = THREADBOX_MODE_COMPLAIN,
	};

	tb_compat_get_state(&state);
	return state;
}

void tb_compat_add_layer(struct threadbox_state *state, const struct threadbox_policy *policy,
			 bool ceiling)
{
	if (!policy->complain)
		state->usable &= policy->promises;
	if (tb_policy_mode(policy) < state->mode)
		state->mode = tb_policy_mode(policy);
	if (policy->rules.path_count || policy->rules.address_count)
		state->flags |= THREADBOX_STATE_RULES;
	if (!ceiling)
		state->declared &= policy->promises;
	state->layers += !ceiling;
	state->ceilings += ceiling;
}

void tb_compat_answers(const struct threadbox_state *state, uint32_t answers[TB_ANSWERS])
{
	answers[0] = state->usable | (state->mode == THREADBOX_MODE_KILL ? KILLS : 0) |
		     ((state->flags & THREADBOX_STATE_RULES) ? HAS_RULES : 0);
	answers[1] = state->declared;
	answers[2] = state->layers % CEILING + state->ceilings * CEILING;
}

void tb_compat_set_name(const char name[THREADBOX_NAME_SIZE])
{
	memcpy(thread_name, name, sizeof(thread_name));
}
