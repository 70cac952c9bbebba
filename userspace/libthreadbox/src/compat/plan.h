/* SPDX-License-Identifier: MIT */
/* Sharing the work of a sandbox between Landlock, a filter and the supervisor. */
#ifndef THREADBOX_COMPAT_PLAN_H
#define THREADBOX_COMPAT_PLAN_H

#include "compat/filter.h"
#include "supervisor/supervisor.h"

/*
 * Returns the duties of a supervisor for these policies, or 0 if they are better off without one.
 */
uint32_t tb_choose_duties(const struct tb_supervision *plan, uint32_t run_flags);
/* Returns the duty by which a piece of work learns that making or removing a name was refused. */
uint32_t tb_duties_to_name_entries(const struct tb_supervision *plan);
/* Landlock stacks only 16 layers, so a pooled thread must not add a policy that it has already. */
uint64_t tb_identity_of(const struct threadbox_policy *policy, bool ceiling);
/* Returns the key of the one filter for @plan, on a thread whose state is @before. */
struct tb_filter_key tb_key_for(const struct tb_supervision *plan, struct threadbox_state before);

#endif
