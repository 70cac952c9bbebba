// SPDX-License-Identifier: MIT
/* What tbctl needs of a policy in order to set a command's surroundings up. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/arrays.h"
#include "common/error.h"
#include "common/pattern.h"
#include "policy/command.h"
#include "policy/names.h"
#include "policy/paths.h"

int tb_add_command_option(struct threadbox_policy *policy, const struct tb_source *option)
{
	size_t count = policy->command_option_count;
	struct tb_source *list = tb_with_room(policy->command_options, count, sizeof(*list));

	if (!list)
		return tb_fail_no_memory();
	policy->command_options = list;
	list[count] = (struct tb_source) { option->option, strdup(option->value), option->line };
	if (!list[count].value)
		return tb_fail_no_memory();
	policy->command_option_count++;
	return 0;
}

void tb_free_command_options(struct threadbox_policy *policy)
{
	for (size_t i = 0; i < policy->command_option_count; i++)
		free((void *)policy->command_options[i].value);
	free(policy->command_options);
}

int tb_check_for_thread(const struct threadbox_policy *policy)
{
	if (!policy->command_option_count)
		return 0;
	tb_fail(EINVAL, "only a command can have this option: give the policy to tbctl run or "
		"threadbox.run(), or drop the option");
	return tb_fail_at(policy->file, policy->command_options);
}

const char *tb_policy_command_option(const struct threadbox_policy *policy, size_t index,
				     const char **value)
{
	if (index >= policy->command_option_count)
		return NULL;
	*value = policy->command_options[index].value;
	return policy->command_options[index].option;
}

static void describe(const struct tb_path_rule *rule, struct tb_named_path *named)
{
	bool is_socket = rule->access & (THREADBOX_ACCESS_CONNECT | THREADBOX_ACCESS_BIND);
	char name[NAME_MAX + 1] = "";

	if (is_socket && rule->pattern)
		tb_rule_name(rule, name);
	snprintf(named->path, PATH_MAX, "%s%s%s", rule->path, *name && rule->path[1] ? "/" : "",
		 name);
	named->written = rule->source.value + (is_socket ? strlen("unix:") : 0);
	named->opens_files = rule->kind < THREADBOX_RULE_HIDE ||
			     (rule->kind == THREADBOX_RULE_GRANT &&
			      rule->access & (THREADBOX_ACCESS_EXECUTE | THREADBOX_ACCESS_CONNECT));
}

bool tb_policy_next_path(const struct threadbox_policy *policy, size_t *next,
			 struct tb_named_path *named)
{
	const struct tb_rules *rules = &policy->rules, *names = &policy->names;

	while (*next < rules->path_count + names->path_count) {
		bool is_name = *next >= rules->path_count;
		const struct tb_path_rule *rule =
			is_name ? &names->paths[*next - rules->path_count] : &rules->paths[*next];

		++*next;
		if (rule->kind == THREADBOX_RULE_HIDE ||
		    (is_name && !strpbrk(rule->pattern, TB_WILDCARDS)))
			continue;
		describe(rule, named);
		return true;
	}
	return false;
}

/* Returns 1 if the rule is to stay, 0 if it has nothing left to act on, and -1 on failure. */
static int refresh(struct tb_path_rule *rule)
{
	char path[PATH_MAX];
	struct stat status;

	if (stat(rule->path, &status) < 0) {
		/* Without its execute or after-read rule, a policy would allow more. */
		if (errno != ENOENT || rule->access & THREADBOX_ACCESS_EXECUTE ||
		    rule->kind == THREADBOX_RULE_TAINT)
			return tb_check_object(rule);
		return 0;
	}
	if (status.st_dev == rule->device && status.st_ino == rule->inode)
		return 1;
	if (!realpath(rule->path, path) || strcmp(path, rule->path))
		return tb_check_object(rule);
	rule->device = status.st_dev;
	rule->inode = status.st_ino;
	return 1;
}

int tb_policy_refresh(struct threadbox_policy *policy)
{
	for (size_t i = policy->rules.path_count; i--;) {
		int stays = refresh(&policy->rules.paths[i]);

		if (stays < 0)
			return tb_fail_at(policy->file, &policy->rules.paths[i].source);
		if (!stays)
			tb_rules_remove_path(&policy->rules, i);
	}
	return tb_refresh_names(policy);
}

void tb_policy_allow_whole_network(struct threadbox_policy *policy)
{
	struct tb_address_rule *list = policy->rules.addresses;
	size_t kept = 0;

	for (size_t i = 0; i < policy->rules.address_count; i++) {
		const struct tb_address_rule rule = list[i];

		if (rule.match.family != AF_UNIX)
			continue;
		list[i] = list[kept];
		list[kept++] = rule;
	}
	tb_rules_truncate(&policy->rules, policy->rules.path_count, kept);
	tb_rules_truncate(&policy->name_servers, 0, 0);
	policy->blocks &= ~THREADBOX_PROMISE_NET;
	policy->connects &= ~THREADBOX_PROMISE_NET;
	policy->promises |= THREADBOX_PROMISE_NET;
}
