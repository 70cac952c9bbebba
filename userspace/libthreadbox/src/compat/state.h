/* SPDX-License-Identifier: MIT */
/*
 * How a thread learns which compat sandbox it is in. Each filter answers some commands of prctl()
 * with an errno that describes the sandbox, so the answer holds after fork and exec too.
 */
#ifndef THREADBOX_COMPAT_STATE_H
#define THREADBOX_COMPAT_STATE_H

#include "policy/policy.h"

enum tb_probe { TB_PROBE_USABLE = 0x100, TB_PROBE_DECLARED, TB_PROBE_DEPTH, TB_PROBE_IDENTITY };

/* Every probe before TB_PROBE_IDENTITY has a value for an answer. */
#define TB_ANSWERS (TB_PROBE_IDENTITY - TB_PROBE_USABLE)
/* This bit is set in each answer, and in no real errno. The bits below it are the answer. */
#define TB_ANSWERED 0x800

/* Returns false, with @state untouched, if this backend has not confined the calling thread. */
bool tb_compat_get_state(struct threadbox_state *state);
/* Returns whether the calling thread has a filter whose key has this identity. */
bool tb_compat_has_filter(uint64_t identity);
/* Stores the answers of the filter that puts @policy on a thread whose state is @before. */
void tb_compat_answers(const struct threadbox_policy *policy, const struct threadbox_state *before,
		       bool ceiling, uint32_t answers[TB_ANSWERS]);
/* A name does not fit in an errno, so only the calling thread keeps it. */
void tb_compat_set_name(const char name[THREADBOX_NAME_SIZE]);

#endif
