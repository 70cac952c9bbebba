/* SPDX-License-Identifier: MIT */
/* The compiled policies, so that a record of a violation leads back to the rules that it met. */
#ifndef THREADBOX_REGISTRY_H
#define THREADBOX_REGISTRY_H

#include "policy/policy.h"

void tb_register_policy(struct threadbox_policy *policy);
void tb_unregister_policy(struct threadbox_policy *policy);
/* Returns the policy with this id, which the caller frees, or NULL if it is gone. */
struct threadbox_policy *tb_hold_policy_with_id(uint64_t id);

#endif
