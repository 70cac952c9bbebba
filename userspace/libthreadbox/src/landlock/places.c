// SPDX-License-Identifier: MIT
/* Telling tbctl where a policy's guards are, so that it can enforce them by mounts. */

#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "landlock/guards.h"
#include "landlock/landlock.h"

static int add_place(struct tb_places *places, const char *path, enum tb_place_kind kind)
{
	places->list[places->count] = (struct tb_place) { strdup(path), kind };
	if (!places->list[places->count].path)
		return tb_fail_no_memory();
	places->count++;
	return 0;
}

static int add_places(struct tb_places *places, const struct tb_rules *rules,
		      const struct tb_guards *guards)
{
	int result = 0;

	places->list = calloc(guards->count + rules->path_count, sizeof(*places->list));
	if (!places->list)
		return tb_fail_no_memory();
	for (size_t i = 0; !result && i < guards->count; i++) {
		bool hides = guards->list[i].rule->kind == THREADBOX_RULE_HIDE;

		result = add_place(places, guards->list[i].path, hides ? TB_HIDDEN : TB_ISLAND);
	}
	for (size_t i = 0; !result && i < rules->path_count; i++) {
		const struct tb_path_rule *rule = &rules->paths[i];

		if (rule->kind == THREADBOX_RULE_WRITE)
			result = add_place(places, rule->path, TB_WRITABLE);
		else if (rule->kind == THREADBOX_RULE_READ &&
			 !tb_mark_of(guards, rule->device, rule->inode).here)
			result = add_place(places, rule->path, TB_READABLE);
	}
	return result;
}

int tb_policy_places(const struct threadbox_policy *policy, struct tb_places *places)
{
	struct tb_guards guards;
	int result;

	*places = (struct tb_places) { 0 };
	if (tb_landlock_check(policy) < 0 || tb_find_guards(policy, &guards) < 0)
		return -1;
	result = guards.count ? add_places(places, &policy->rules, &guards) : 0;
	tb_guards_clear(&guards);
	return result;
}

void tb_policy_set_covered(struct threadbox_policy *policy)
{
	policy->has_covers = true;
}
