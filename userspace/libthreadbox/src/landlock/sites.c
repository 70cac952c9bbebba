// SPDX-License-Identifier: MIT
/* Telling tbctl where a policy's guards are, so that it can enforce them by mounts. */

#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "landlock/guards.h"
#include "landlock/landlock.h"

static int add_site(struct tb_sites *sites, const char *path, enum tb_site_kind kind)
{
	sites->list[sites->count] = (struct tb_site) { strdup(path), kind };
	if (!sites->list[sites->count].path)
		return tb_fail_no_memory();
	sites->count++;
	return 0;
}

static int add_grants(struct tb_sites *sites, const struct tb_rules *rules,
		      const struct tb_guards *guards)
{
	int result = 0;

	for (size_t i = 0; !result && i < rules->path_count; i++) {
		const struct tb_path_rule *rule = &rules->paths[i];

		if (rule->kind == THREADBOX_RULE_WRITE)
			result = add_site(sites, rule->path, TB_WRITABLE);
		else if (rule->kind == THREADBOX_RULE_READ &&
			 !tb_mark_of(guards, rule->device, rule->inode).here)
			result = add_site(sites, rule->path, TB_READABLE);
	}
	return result;
}

static int add_sites(struct tb_sites *sites, const struct tb_rules *rules,
		      const struct tb_guards *guards)
{
	int result = 0;

	sites->list = calloc(guards->count + rules->path_count + guards->matches.path_count,
			     sizeof(*sites->list));
	if (!sites->list)
		return tb_fail_no_memory();
	for (size_t i = 0; !result && i < guards->count; i++) {
		bool hides = guards->list[i].rule->kind == THREADBOX_RULE_HIDE;

		result = add_site(sites, guards->list[i].path, hides ? TB_HIDDEN : TB_ISLAND);
	}
	return result ?: add_grants(sites, rules, guards) ?:
			 add_grants(sites, &guards->matches, guards);
}

int tb_policy_sites(const struct threadbox_policy *policy, struct tb_sites *sites)
{
	struct tb_guards guards;
	int result;

	*sites = (struct tb_sites) { 0 };
	if (tb_landlock_check(policy) < 0 || tb_find_guards(policy, &guards) < 0)
		return -1;
	result = guards.count ? add_sites(sites, &policy->rules, &guards) : 0;
	tb_guards_clear(&guards);
	return result;
}

void tb_policy_set_covered(struct threadbox_policy *policy)
{
	policy->has_covers = true;
}
