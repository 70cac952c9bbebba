/* SPDX-License-Identifier: MIT */
/*
 * How a thread learns which compat sandbox it is in. Each filter answers some commands of prctl()
 * with an errno that describes the sandbox, so the answer holds after fork and exec too.
 */
#ifndef THREADBOX_COMPAT_STATE_H
#define THREADBOX_COMPAT_STATE_H

#include "policy/policy.h"

/* A program may run under a filter of another release, so these numbers never change. */
enum tb_probe {
	TB_PROBE_USABLE = 0x100,
	TB_PROBE_DECLARED,
	TB_PROBE_DEPTH,
	TB_PROBE_IDENTITY,
	TB_PROBE_SUPERVISION,
};

/* The answer to TB_PROBE_SUPERVISION has the TB_DUTY_* bits of the chain's listener, and this. */
#define TB_ONLY_COMPLAINS (1U << 10)

/* Every probe before TB_PROBE_IDENTITY has a value for an answer. */
#define TB_ANSWERS (TB_PROBE_IDENTITY - TB_PROBE_USABLE)
/* This bit is set in each answer, and in no real errno. The bits below it are the answer. */
#define TB_ANSWERED 0x800

/* Returns false, with @state untouched, if this backend has not confined the calling thread. */
bool tb_compat_get_state(struct threadbox_state *state);
/* Returns whether the calling thread has a filter whose key has this identity. */
bool tb_compat_has_filter(uint64_t identity);
/* Returns the answer to TB_PROBE_SUPERVISION, or 0. */
uint32_t tb_compat_supervision(void);
/* Returns the calling thread's state, which for an unconfined one allows everything. */
struct threadbox_state tb_compat_state_or_none(void);
/* Changes @state as putting @policy on its thread does. */
void tb_compat_add_layer(struct threadbox_state *state, const struct threadbox_policy *policy,
			 bool ceiling);
/* Stores the answers of a filter that leaves a thread in @state. */
void tb_compat_answers(const struct threadbox_state *state, uint32_t answers[TB_ANSWERS]);
/* A name does not fit in an errno, so only the calling thread keeps it. */
void tb_compat_set_name(const char name[THREADBOX_NAME_SIZE]);

#endif
