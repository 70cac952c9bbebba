// SPDX-License-Identifier: MIT
/* The tmp option, which is a path rule on the temporary directory. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/error.h"
#include "policy/paths.h"
#include "policy/policy.h"
#include "policy/tmp.h"

static const char *default_directory(void)
{
	const char *directory = secure_getenv("TMPDIR");

	return directory && *directory ? directory : TB_SYSTEM_TMP;
}

const struct tb_path_rule *tb_find_tmp_rule(const struct tb_rules *rules)
{
	for (size_t i = 0; i < rules->path_count; i++)
		if (tb_is_tmp_rule(&rules->paths[i]))
			return &rules->paths[i];
	return NULL;
}

const char *tb_policy_tmp(const struct threadbox_policy *policy)
{
	const struct tb_path_rule *rule = tb_find_tmp_rule(&policy->rules);

	return rule ? rule->path : NULL;
}

void tb_remove_tmp_rule(struct tb_rules *rules)
{
	const struct tb_path_rule *rule = tb_find_tmp_rule(rules);

	if (rule)
		tb_rules_remove_path(rules, rule - rules->paths);
}

int tb_set_tmp_rule(struct tb_rules *rules, const char *directory, const struct tb_source *source)
{
	const struct tb_path_rule rule = {
		.path = directory ?: default_directory(),
		.kind = THREADBOX_RULE_GRANT,
		.flags = THREADBOX_PATH_NEWER | THREADBOX_PATH_SCRATCH,
		.access = THREADBOX_ACCESS_READ | THREADBOX_ACCESS_LIST | THREADBOX_ACCESS_WRITE,
		.source = *source,
	};
	bool replaces = tb_find_tmp_rule(rules);
	struct stat status;

	if (stat(rule.path, &status) < 0 ? errno == ENOENT : !S_ISDIR(status.st_mode))
		return tb_fail(EINVAL, "there is no directory %.400s: create it, or %s", rule.path,
			       directory ? "name another" : "set TMPDIR to another");
	if (tb_add_object(rules, &rule) < 0)
		return -1;
	if (replaces)
		tb_remove_tmp_rule(rules);
	return 0;
}

static bool is_system_tmp(const char *directory)
{
	char canonical[PATH_MAX], system[PATH_MAX];

	return realpath(directory, canonical) && realpath(TB_SYSTEM_TMP, system) &&
	       !strcmp(canonical, system);
}

int tb_add_second_tmp_rule(struct tb_rules *rules)
{
	const struct tb_path_rule *first = tb_find_tmp_rule(rules);
	struct tb_path_rule second;
	char directory[PATH_MAX];

	if (!first || !is_system_tmp(first->path) || !realpath(TB_SECOND_TMP, directory) ||
	    rules->path_count >= THREADBOX_RULES_MAX)
		return 0;
	/*
	 * A rule that the policy's author did not write must not make a hole in one that they did.
	 */
	for (size_t i = 0; i < rules->path_count; i++)
		if (rules->paths[i].kind == THREADBOX_RULE_HIDE &&
		    tb_is_within(directory, rules->paths[i].path))
			return 0;
	second = *first;
	second.path = directory;
	return tb_add_object(rules, &second);
}

static bool is_directly_in(const char *path, const char *directory)
{
	char canonical[PATH_MAX];

	return realpath(directory, canonical) && tb_is_within(path, canonical) &&
	       strcmp(path, canonical) && !strchr(path + strlen(canonical) + 1, '/');
}

bool tb_is_in_tmp(const char *path, const char *directory)
{
	directory = directory ?: default_directory();
	return is_directly_in(path, directory) ||
	       (is_system_tmp(directory) && is_directly_in(path, TB_SECOND_TMP));
}
