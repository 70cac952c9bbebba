// SPDX-License-Identifier: MIT
/* A policy's options and rules, by name. */

#include <errno.h>
#include <limits.h>

#include "common/error.h"
#include "common/text.h"
#include "policy/hosts.h"
#include "policy/options.h"
#include "policy/paths.h"

static const struct tb_option options[] = {
	{ "promises", TB_PROMISES, 0, 0 },
	{ "name", TB_NAME, 0, 0 },
	{ "debug", TB_NAME, 0, 0 },
	{ "on_violation", TB_ON_VIOLATION, 0, 0 },
	{ "on-violation", TB_ON_VIOLATION, 0, 0 },
	{ "complain", TB_COMPLAIN, 0, 0 },
	{ "inherit", TB_INHERIT, 0, 0 },
	{ "baseline", TB_BASELINE, 0, 0 },
	{ "check_peers", TB_CHECK_PEERS, 0, 0 },
	{ "check-peers", TB_CHECK_PEERS, 0, 0 },
	{ "read", TB_PATH_RULE, THREADBOX_RULE_READ, 0 },
	{ "write", TB_PATH_RULE, THREADBOX_RULE_WRITE, 0 },
	{ "hide", TB_PATH_RULE, THREADBOX_RULE_HIDE, 0 },
	{ "execute", TB_PATH_RULE, THREADBOX_RULE_GRANT, THREADBOX_ACCESS_EXECUTE },
	{ "connect", TB_ADDRESS_RULE, THREADBOX_RULE_GRANT, THREADBOX_ACCESS_CONNECT },
	{ "bind", TB_ADDRESS_RULE, THREADBOX_RULE_GRANT, THREADBOX_ACCESS_BIND },
};

const char *tb_rule_option(uint32_t kind, uint32_t access)
{
	for (size_t i = 0; i < TB_COUNT(options); i++)
		if (options[i].kind == kind && options[i].access == access)
			return options[i].name;
	return NULL;
}

const struct tb_option *tb_find_option(const char *name)
{
	for (size_t i = 0; i < TB_COUNT(options); i++)
		if (tb_is(name, options[i].name))
			return &options[i];
	tb_fail(EINVAL, "unknown option \"%.64s\": the options are promises, name, on_violation, "
		"complain, inherit, baseline, read, write, execute, hide, connect and bind", name);
	return NULL;
}

static int check_name(const char *name)
{
	if (strlen(name) >= THREADBOX_NAME_SIZE)
		return tb_fail(EINVAL, "the name \"%.32s...\" is too long: use at most %d bytes",
			       name, THREADBOX_NAME_SIZE - 1);
	for (const char *next = name; *next; next++)
		if ((unsigned char)*next < ' ' || *next == 0x7f)
			return tb_fail(EINVAL,
				       "the name \"%.64s\" holds a newline or another control "
				       "character: use one line of text", name);
	return 0;
}

static bool means_true(const char *value)
{
	return tb_is(value, "true") || tb_is(value, "yes");
}

static int set_flag(bool *flag, const struct tb_option *option, const char *value)
{
	bool yes = means_true(value);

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

static int set_value(struct threadbox_policy *policy, const struct tb_option *option,
		     const char *value, unsigned int line)
{
	switch (option->id) {
	case TB_PROMISES:
		return tb_parse_promises(value, &policy->promises);
	case TB_NAME:
		if (check_name(value) < 0)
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
	case TB_CHECK_PEERS:
		return set_flag(&policy->check_peers, option, value);
	default:
		return add_rule(&policy->rules, option, value, line);
	}
}

int tb_set_option(struct threadbox_policy *policy, const struct tb_option *option,
		  const char *value, unsigned int line)
{
	if (set_value(policy, option, value, line) < 0)
		return -1;
	policy->named |= 1U << option->id;
	return 0;
}

static bool names(const struct threadbox_policy *policy, enum tb_option_id id)
{
	return policy->named & 1U << id;
}

struct threadbox_policy *threadbox_policy_for_work(const struct threadbox_policy *policy)
{
	struct threadbox_policy *copy = threadbox_policy_copy(policy);

	if (!copy)
		return NULL;
	copy->deny |= !names(policy, TB_ON_VIOLATION);
	copy->inherit |= !names(policy, TB_INHERIT);
	copy->check_peers |= !names(policy, TB_CHECK_PEERS);
	/* A thread that keeps the sandbox is no way out of it. */
	if (copy->inherit)
		copy->promises |= THREADBOX_PROMISE_THREADING;
	return copy;
}

/* Returns the option, or NULL with a message if it cannot be set on @policy. */
static const struct tb_option *find_settable(const struct threadbox_policy *policy,
					     const char *option, const char *value)
{
	if (!policy || !option || !value)
		tb_fail(EINVAL, "an option needs a policy, a name and a value");
	else if (policy->backend)
		tb_fail(EINVAL, "the policy is compiled already: make a new one to change %s",
			option);
	else
		return tb_find_option(option);
	return NULL;
}

int threadbox_policy_set(struct threadbox_policy *policy, const char *option, const char *value)
{
	const struct tb_option *found = find_settable(policy, option, value);

	return found ? tb_set_option(policy, found, value, 0) : -1;
}

static bool cannot_widen(const struct tb_option *option, const char *value)
{
	switch (option->id) {
	case TB_NAME:
		return true;
	case TB_ON_VIOLATION:
		return tb_is(value, "kill");
	case TB_INHERIT:
		return means_true(value);
	case TB_BASELINE:
		return !means_true(value);
	default:
		return option->kind == THREADBOX_RULE_HIDE;
	}
}

int threadbox_policy_narrow(struct threadbox_policy *policy, const char *option, const char *value)
{
	const struct tb_option *found = find_settable(policy, option, value);

	if (!found)
		return -1;
	if (!cannot_widen(found, value))
		return tb_fail(EINVAL,
			       "%s='%.400s' beside a Policy could allow more than that Policy "
			       "does: put it in the Policy itself, or make another",
			       option, value);
	return tb_set_option(policy, found, value, 0);
}

int threadbox_check_empty_rule(const char *option)
{
	const struct tb_option *found = tb_find_option(option ?: "");

	if (!found)
		return -1;
	/* Every other rule grants something, so an empty list of those grants nothing. */
	if (found->access == THREADBOX_ACCESS_EXECUTE)
		return tb_fail(EINVAL, "execute is empty, which would let every program run: name "
			       "one, or drop both execute and the proc promise");
	return 0;
}

int tb_policy_add_promises(struct threadbox_policy *policy, const char *text)
{
	uint32_t promises;

	if (!find_settable(policy, "promises", text) || tb_parse_promises(text, &promises) < 0)
		return -1;
	policy->promises |= promises;
	return 0;
}

int tb_policy_after_read(struct threadbox_policy *policy, const char *text)
{
	/* A path may hold colons; a promise string cannot. */
	const char *colon = strrchr(text, ':');
	char path[PATH_MAX];
	struct tb_path_rule rule = {
		.path = path,
		.kind = THREADBOX_RULE_TAINT,
		.source = { "after-read", text, 0 },
	};

	if (colon && tb_parse_promises(colon + 1, &rule.when) < 0)
		return tb_fail_at(NULL, &rule.source);
	if (!rule.when || colon == text || colon - text >= PATH_MAX) {
		tb_fail(EINVAL,
			"write a path, a colon and the promises to lose, as in secrets:net");
		return tb_fail_at(NULL, &rule.source);
	}
	snprintf(path, sizeof(path), "%.*s", (int)(colon - text), text);
	return tb_add_object(&policy->rules, &rule) < 0 ? tb_fail_at(NULL, &rule.source) : 0;
}
