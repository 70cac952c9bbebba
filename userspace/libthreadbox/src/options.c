// SPDX-License-Identifier: MIT
/* A policy's options and rules, by name. */

#include <errno.h>

#include "error.h"
#include "hosts.h"
#include "options.h"
#include "paths.h"
#include "promises.h"
#include "text.h"

static const struct tb_option options[] = {
	{ "promises", TB_PROMISES, 0, 0 },
	{ "name", TB_NAME, 0, 0 },
	{ "debug", TB_NAME, 0, 0 },
	{ "on_violation", TB_ON_VIOLATION, 0, 0 },
	{ "on-violation", TB_ON_VIOLATION, 0, 0 },
	{ "complain", TB_COMPLAIN, 0, 0 },
	{ "inherit", TB_INHERIT, 0, 0 },
	{ "baseline", TB_BASELINE, 0, 0 },
	{ "read", TB_PATH_RULE, THREADBOX_RULE_READ, 0 },
	{ "write", TB_PATH_RULE, THREADBOX_RULE_WRITE, 0 },
	{ "hide", TB_PATH_RULE, THREADBOX_RULE_HIDE, 0 },
	{ "execute", TB_PATH_RULE, THREADBOX_RULE_GRANT, THREADBOX_ACCESS_EXECUTE },
	{ "connect", TB_ADDRESS_RULE, THREADBOX_RULE_GRANT, THREADBOX_ACCESS_CONNECT },
	{ "bind", TB_ADDRESS_RULE, THREADBOX_RULE_GRANT, THREADBOX_ACCESS_BIND },
};

const struct tb_option *tb_find_option(const char *name)
{
	for (size_t i = 0; i < TB_COUNT(options); i++)
		if (tb_is(name, options[i].name))
			return &options[i];
	tb_fail(EINVAL, "unknown option \"%.64s\": the options are promises, name, on_violation, "
		"complain, inherit, baseline, read, write, execute, hide, connect and bind", name);
	return NULL;
}

static int set_flag(bool *flag, const struct tb_option *option, const char *value)
{
	bool yes = tb_is(value, "true") || tb_is(value, "yes");

	if (!yes && !tb_is(value, "false") && !tb_is(value, "no"))
		return tb_fail(EINVAL, "%s is \"%.64s\": use true or false", option->name, value);
	*flag = yes;
	return 0;
}

static int add_rule(struct tb_rules *rules, const struct tb_option *option, const char *value,
		    unsigned int line)
{
	size_t paths = rules->path_count, addresses = rules->address_count;
	const struct tb_path_rule rule = {
		.path = value,
		.kind = option->kind,
		.access = option->access,
		.source = { option->name, value, line },
	};
	int result = option->id == TB_PATH_RULE ?
			     tb_add_object(rules, &rule) :
			     tb_add_address(rules, value, option->access, &rule.source);

	if (result == 0)
		return 0;
	tb_rules_truncate(rules, paths, addresses);
	return tb_fail_at(NULL, &rule.source);
}

int tb_set_option(struct threadbox_policy *policy, const struct tb_option *option,
		  const char *value, unsigned int line)
{
	switch (option->id) {
	case TB_PROMISES:
		return tb_parse_promises(value, &policy->promises);
	case TB_NAME:
		if (tb_check_name(value) < 0)
			return -1;
		memcpy(policy->name, value, strlen(value) + 1);
		return 0;
	case TB_ON_VIOLATION:
		if (!tb_is(value, "kill") && !tb_is(value, "deny"))
			return tb_fail(EINVAL, "on_violation is \"%.64s\": use kill or deny",
				       value);
		policy->deny = tb_is(value, "deny");
		return 0;
	case TB_COMPLAIN:
		return set_flag(&policy->complain, option, value);
	case TB_INHERIT:
		return set_flag(&policy->inherit, option, value);
	case TB_BASELINE:
		return set_flag(&policy->baseline, option, value);
	default:
		return add_rule(&policy->rules, option, value, line);
	}
}

int threadbox_policy_set(struct threadbox_policy *policy, const char *option, const char *value)
{
	const struct tb_option *found;

	if (!policy || !option || !value)
		return tb_fail(EINVAL, "an option needs a policy, a name and a value");
	if (policy->compiled)
		return tb_fail(EINVAL,
			       "the policy is compiled already: make a new one to change %s",
			       option);
	found = tb_find_option(option);
	return found ? tb_set_option(policy, found, value, 0) : -1;
}
