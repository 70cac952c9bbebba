// SPDX-License-Identifier: MIT
/* A policy's options and rules, by name. */

#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "address/address.h"
#include "common/error.h"
#include "common/text.h"
#include "policy/command.h"
#include "policy/hosts.h"
#include "policy/names.h"
#include "policy/options.h"
#include "policy/paths.h"
#include "policy/tmp.h"

static const struct tb_option options[] = {
	{ "promises", TB_PROMISES, 0, 0 },
	{ "name", TB_NAME, 0, 0 },
	{ "debug", TB_NAME, 0, 0 },
	{ "on_violation", TB_ON_VIOLATION, 0, 0 },
	{ "complain", TB_COMPLAIN, 0, 0 },
	{ "inherit", TB_INHERIT, 0, 0 },
	{ "baseline", TB_BASELINE, 0, 0 },
	{ "check_peers", TB_CHECK_PEERS, 0, 0 },
	{ "add_name_servers", TB_ADD_NAME_SERVERS, 0, 0 },
	{ "tmp", TB_TMP, 0, 0 },
	{ "ignore_missing", TB_IGNORE_MISSING, 0, 0 },
	{ "read", TB_PATH_RULE, THREADBOX_RULE_READ, 0 },
	{ "write", TB_PATH_RULE, THREADBOX_RULE_WRITE, 0 },
	{ "hide", TB_PATH_RULE, THREADBOX_RULE_HIDE, 0 },
	{ "execute", TB_PATH_RULE, THREADBOX_RULE_GRANT, THREADBOX_ACCESS_EXECUTE },
	{ "connect", TB_ADDRESS_RULE, THREADBOX_RULE_GRANT, THREADBOX_ACCESS_CONNECT },
	{ "bind", TB_ADDRESS_RULE, THREADBOX_RULE_GRANT, THREADBOX_ACCESS_BIND },
	{ "block", TB_ADDRESS_RULE, THREADBOX_RULE_BLOCK, THREADBOX_ACCESS_CONNECT },
	{ "clear_env", TB_COMMAND_FLAG, 0, 0 },
	{ "close_fds", TB_COMMAND_FLAG, 0, 0 },
	{ "contain", TB_COMMAND_FLAG, 0, 0 },
	{ "private_tmp", TB_COMMAND_FLAG, 0, 0 },
	{ "git", TB_COMMAND_FLAG, 0, 0 },
	{ "private_network", TB_COMMAND_TEXT, 0, 0 },
	{ "env", TB_COMMAND_TEXT, 0, 0 },
	{ "cache", TB_COMMAND_TEXT, 0, 0 },
	{ "domain", TB_COMMAND_TEXT, 0, 0 },
	{ "http", TB_COMMAND_TEXT, 0, 0 },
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
	char plain[32];

	snprintf(plain, sizeof(plain), "%s", name);
	for (char *dash = plain; (dash = strchr(dash, '-'));)
		*dash = '_';
	for (size_t i = 0; i < TB_COUNT(options); i++)
		if (tb_is(plain, options[i].name))
			return &options[i];
	tb_fail(EINVAL, "unknown option \"%.64s\": the options are promises, name, on_violation, "
		"complain, inherit, baseline, check_peers, add_name_servers, tmp, ignore_missing, "
		"read, write, execute, hide, connect, bind and block; and for a command "
		"clear_env, env, "
		"close_fds, contain, private_tmp, private_network, cache, git, domain and http",
		name);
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

static bool means_false(const char *value)
{
	return tb_is(value, "false") || tb_is(value, "no");
}

static int set_flag(bool *flag, const struct tb_option *option, const char *value)
{
	bool yes = means_true(value);

	if (!yes && !means_false(value))
		return tb_fail(EINVAL, "%s is \"%.64s\": use true or false", option->name, value);
	*flag = yes;
	return 0;
}

/* Gives the policy the promises in @kept and those in @text. */
static int set_promises(struct threadbox_policy *policy, uint32_t kept, const char *text)
{
	uint32_t before = policy->promises, promises;

	if (tb_parse_promises(text, &promises) < 0)
		return -1;
	policy->promises = kept | promises;
	if (tb_find_name_servers(policy) == 0)
		return 0;
	policy->promises = before;
	return -1;
}

static int set_tmp(struct tb_rules *rules, const struct tb_source *source)
{
	const char *directory = *source->value == '/' ? source->value : NULL;

	if (means_false(source->value)) {
		tb_remove_tmp_rule(rules);
		return 0;
	}
	if (!directory && !means_true(source->value))
		return tb_fail(EINVAL,
			       "tmp is \"%.64s\": use true, false or the absolute path of a "
			       "directory",
			       source->value);
	return tb_set_tmp_rule(rules, directory, source) < 0 ? tb_fail_at(NULL, source) : 0;
}

/* On failure, the caller removes the rules that were added. */
static int add_address(struct threadbox_policy *policy, const struct tb_option *option,
		       const struct tb_source *source)
{
	uint32_t *families = option->kind == THREADBOX_RULE_BLOCK ? &policy->blocks :
								    &policy->connects;
	uint32_t before = *families;

	if (tb_add_address(&policy->rules, option->kind, option->access, source) < 0)
		return -1;
	if (option->access != THREADBOX_ACCESS_CONNECT)
		return 0;
	*families |= tb_is_unix_address(source->value) ? THREADBOX_PROMISE_UNIX :
							 THREADBOX_PROMISE_NET;
	if (tb_find_name_servers(policy) == 0)
		return 0;
	*families = before;
	return -1;
}

static int add_rule(struct threadbox_policy *policy, const struct tb_option *option,
		    const char *value, unsigned int line)
{
	struct tb_rules *rules = &policy->rules;
	size_t paths = rules->path_count, addresses = rules->address_count;
	const struct tb_path_rule rule = {
		.path = value,
		.kind = option->kind,
		.access = option->access,
		.source = { option->name, value, line },
	};
	int result = option->id == TB_PATH_RULE ? tb_add_path_rule(policy, &rule) :
						  add_address(policy, option, &rule.source);

	if (result == 0)
		return 0;
	tb_rules_truncate(rules, paths, addresses);
	return tb_fail_at(NULL, &rule.source);
}

/* A flag's value is checked and spelled out here, so that tbctl need only compare it. */
static int add_command_option(struct threadbox_policy *policy, const struct tb_option *option,
			      const char *value, unsigned int line)
{
	bool flag = false;

	if (option->id == TB_COMMAND_FLAG) {
		if (set_flag(&flag, option, value) < 0)
			return -1;
		value = flag ? "true" : "false";
	}
	return tb_add_command_option(policy, &(struct tb_source) { option->name, value, line });
}

static int set_value(struct threadbox_policy *policy, const struct tb_option *option,
		     const char *value, unsigned int line)
{
	switch (option->id) {
	case TB_PROMISES:
		return set_promises(policy, 0, value);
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
	case TB_ADD_NAME_SERVERS:
		return set_flag(&policy->add_name_servers, option, value);
	case TB_IGNORE_MISSING:
		return set_flag(&policy->ignore_missing, option, value);
	case TB_TMP:
		return set_tmp(&policy->rules, &(struct tb_source) { option->name, value, line });
	case TB_COMMAND_FLAG:
	case TB_COMMAND_TEXT:
		return add_command_option(policy, option, value, line);
	default:
		return add_rule(policy, option, value, line);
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

bool tb_policy_names(const struct threadbox_policy *policy, enum tb_option_id id)
{
	return policy->named & 1U << id;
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
	case TB_IGNORE_MISSING:
		return true;
	case TB_ON_VIOLATION:
		return tb_is(value, "kill");
	case TB_INHERIT:
	case TB_CHECK_PEERS:
		return means_true(value);
	case TB_BASELINE:
	case TB_ADD_NAME_SERVERS:
		return !means_true(value);
	case TB_TMP:
		return means_false(value);
	default:
		return option->kind == THREADBOX_RULE_HIDE || option->kind == THREADBOX_RULE_BLOCK;
	}
}

int threadbox_policy_narrow(struct threadbox_policy *policy, const char *option, const char *value)
{
	const struct tb_option *found = find_settable(policy, option, value);
	uint32_t blocked;

	if (!found)
		return -1;
	if (!cannot_widen(found, value))
		return tb_fail(EINVAL,
			       "%s='%.400s' beside a Policy could allow more than that Policy "
			       "does: put it in the Policy itself, or make another",
			       option, value);
	blocked = policy->blocks;
	if (tb_set_option(policy, found, value, 0) < 0)
		return -1;
	/* Beside connect rules, the first IP block rule would bring the name servers with it. */
	if (policy->blocks & ~blocked & policy->connects & THREADBOX_PROMISE_NET)
		policy->add_name_servers = false;
	return 0;
}

int threadbox_check_empty_rule(const char *option)
{
	const struct tb_option *found = tb_find_option(option ?: "");

	if (!found)
		return -1;
	/* An empty list of any other rule is the same as leaving the option out. */
	if (found->access == THREADBOX_ACCESS_EXECUTE)
		return tb_fail(EINVAL, "execute is empty, which would let every program run: name "
			       "one, or drop both execute and the proc promise");
	return 0;
}

int tb_policy_add_promises(struct threadbox_policy *policy, const char *text)
{
	if (!find_settable(policy, "promises", text))
		return -1;
	return set_promises(policy, policy->promises, text);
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
