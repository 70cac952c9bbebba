/* SPDX-License-Identifier: MIT */
/* The compat backend's rules on files and ports, as a Landlock ruleset. */
#ifndef THREADBOX_COMPAT_FILES_H
#define THREADBOX_COMPAT_FILES_H

#include "policy/policy.h"

/* Returns Landlock's ABI version, or 0 or less if the kernel has no Landlock. */
int tb_landlock_abi(void);
/* Returns whether Landlock can keep a thread's signals within its own process. */
bool tb_landlock_scopes_signals(void);
/*
 * Returns the ruleset's descriptor. If the policy has a baseline, the caller holds the lock. With
 * @scope_signals, no process outside the sandbox can be signalled.
 */
int tb_landlock_ruleset(const struct threadbox_policy *policy, bool scope_signals);

#endif
