// SPDX-License-Identifier: MIT
/* The compiled policies, so that a record of a violation leads back to the rules that it met. */

#include <stdatomic.h>

#include "common/lock.h"
#include "policy/registry.h"

static struct threadbox_policy *newest;

void tb_register_policy(struct threadbox_policy *policy)
{
	tb_lock();
	if (!policy->link) {
		policy->next = newest;
		policy->link = &newest;
		if (newest)
			newest->link = &policy->next;
		newest = policy;
	}
	tb_unlock();
}

void tb_unregister_policy(struct threadbox_policy *policy)
{
	tb_lock();
	*policy->link = policy->next;
	if (policy->next)
		policy->next->link = policy->link;
	tb_unlock();
}

/* A policy with fewer than no holders is being freed. */
static bool try_to_hold(struct threadbox_policy *policy)
{
	int holders = policy->holders;

	while (holders >= 0)
		if (atomic_compare_exchange_weak(&policy->holders, &holders, holders + 1))
			return true;
	return false;
}

struct threadbox_policy *tb_hold_policy_with_id(uint64_t id)
{
	struct threadbox_policy *policy;

	tb_lock();
	for (policy = newest; policy; policy = policy->next)
		if (policy->id == id && try_to_hold(policy))
			break;
	tb_unlock();
	return policy;
}
