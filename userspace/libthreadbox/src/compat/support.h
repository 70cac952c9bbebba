/* SPDX-License-Identifier: MIT */
/* What the compat backend needs of the kernel, and what it cannot enforce. */
#ifndef THREADBOX_COMPAT_SUPPORT_H
#define THREADBOX_COMPAT_SUPPORT_H

#include "policy/policy.h"

/* Returns NULL if the backend works here, and otherwise what it needs and how to get that. */
const char *tb_compat_why_unavailable(void);
/* Fails with EOPNOTSUPP if @policy asks for what this backend cannot enforce. */
int tb_compat_check_policy(const struct threadbox_policy *policy);
/* Fails with EOPNOTSUPP if @policy cannot do without a supervisor, which it lacks for @reason. */
int tb_compat_check_unsupervised(const struct threadbox_policy *policy, const char *reason);
/* Returns whether the supervisor has to serve the policy's tmp option. */
bool tb_needs_supervised_tmp(const struct threadbox_policy *policy);
bool tb_needs_supervised_names(const struct threadbox_policy *policy);
/* Returns whether the policy has rules on sockets that Landlock cannot enforce here. */
bool tb_needs_supervised_sockets(const struct threadbox_policy *policy);

/* These are in listener.c. */

/* Returns NULL if a new filter on a thread in @state could have a supervisor, or else the cause. */
const char *tb_why_unsupervised(const struct threadbox_state *state, enum tb_extent extent);
/* Returns the flags of seccomp() that make a listener. */
unsigned int tb_listener_flags(void);

#endif
