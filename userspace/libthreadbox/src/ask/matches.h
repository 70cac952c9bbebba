/* SPDX-License-Identifier: MIT */
/* Finding the files that a policy's rules by name match now. */
#ifndef THREADBOX_MATCHES_H
#define THREADBOX_MATCHES_H

#include "policy/policy.h"

/*
 * Adds a rule on each such file to @matches, which the caller clears even after a failure. With
 * @only_grants, it passes over the rules that make nothing more readable.
 */
int tb_find_matches(const struct threadbox_policy *policy, bool only_grants,
		    struct tb_rules *matches);

#endif
