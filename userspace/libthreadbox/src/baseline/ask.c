// SPDX-License-Identifier: MIT
/* Asking the baseline what a promise would bring with it. */

#include <fnmatch.h>
#include <string.h>

#include "baseline/baseline.h"
#include "common/lock.h"
#include "policy/policy.h"

#define READ_AND_WRITE (THREADBOX_ACCESS_READ | THREADBOX_ACCESS_WRITE)

static bool opens(const struct tb_path_rule *rule, const char *path)
{
	if (rule->kind != THREADBOX_RULE_GRANT || rule->pattern ||
	    (rule->access & READ_AND_WRITE) != READ_AND_WRITE || !tb_is_within(path, rule->path))
		return false;
	return !(rule->flags & THREADBOX_PATH_SHALLOW) ||
	       strrchr(path, '/') == path + strlen(rule->path);
}

bool tb_baseline_opens_with(const struct threadbox_policy *policy, uint32_t promise,
			    const char *path)
{
	const struct tb_rules *rules;
	bool found = false;

	if (!policy->baseline || policy->promises & promise ||
	    tb_policy_has_rules_for(policy, promise))
		return false;
	tb_lock();
	rules = tb_baseline_rules();
	for (size_t i = 0; rules && !found && i < rules->path_count; i++)
		found = rules->paths[i].when & promise && opens(&rules->paths[i], path);
	tb_unlock();
	return found;
}

static bool reads_by_name(const struct tb_path_rule *rule, const char *path)
{
	const char *name = strrchr(path, '/');

	return rule->kind == THREADBOX_RULE_GRANT && rule->access & THREADBOX_ACCESS_READ &&
	       rule->pattern && tb_is_within(path, rule->path) &&
	       name == path + strlen(rule->path) && !fnmatch(rule->pattern, name + 1, 0);
}

bool tb_baseline_reads_with(uint32_t promise, const char *path)
{
	const struct tb_rules *rules;
	bool found = false;

	tb_lock();
	rules = tb_baseline_rules();
	for (size_t i = 0; rules && !found && i < rules->path_count; i++)
		found = rules->paths[i].when & promise && reads_by_name(&rules->paths[i], path);
	tb_unlock();
	return found;
}
