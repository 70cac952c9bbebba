// SPDX-License-Identifier: MIT
/* Writing a policy as the text of a policy file. */

#include "address/address.h"
#include "address/private.h"
#include "common/text.h"
#include "file/syntax.h"
#include "policy/names.h"
#include "policy/options.h"
#include "policy/paths.h"
#include "policy/tmp.h"

/* A default is written only if it was set, since threadbox_policy_for_work() then keeps it. */
static void print_work_setting(FILE *out, const struct threadbox_policy *policy,
			       enum tb_option_id id, const char *option, bool value)
{
	const char *text = value ? "true" : "false";

	if (id == TB_ON_VIOLATION)
		text = value ? "deny" : "kill";
	if (value || tb_policy_names(policy, id))
		tb_print_entry(out, option, text);
}

static bool ignores_missing(const struct threadbox_policy *policy)
{
	for (size_t i = 0; i < policy->names.path_count; i++)
		if (tb_is_idle(&policy->names.paths[i]))
			return true;
	return policy->ignore_missing;
}

static void print_settings(FILE *out, const struct threadbox_policy *policy)
{
	char promises[TB_PROMISES_SIZE];

	fprintf(out, "version = %d\n", TB_FIRST_VERSION);
	if (*policy->name)
		tb_print_entry(out, "name", policy->name);
	if (policy->promises)
		fprintf(out, "promises = %s\n", tb_format_promises(policy->promises, promises));
	print_work_setting(out, policy, TB_ON_VIOLATION, "on_violation", policy->deny);
	if (policy->complain)
		tb_print_entry(out, "complain", "true");
	print_work_setting(out, policy, TB_INHERIT, "inherit", policy->inherit);
	if (!policy->baseline)
		tb_print_entry(out, "baseline", "false");
	print_work_setting(out, policy, TB_CHECK_PEERS, "check_peers", policy->check_peers);
	if (!policy->add_name_servers)
		tb_print_entry(out, "add_name_servers", "false");
	if (ignores_missing(policy))
		tb_print_entry(out, "ignore_missing", "true");
}

static void print_path_rule(FILE *out, const struct tb_path_rule *rule)
{
	const char *option =
		tb_is_tmp_rule(rule) ? "tmp" : tb_rule_option(rule->kind, rule->access);
	bool is_socket = rule->access & (THREADBOX_ACCESS_CONNECT | THREADBOX_ACCESS_BIND);
	char value[sizeof("unix:") + PATH_MAX + NAME_MAX + 1], name[NAME_MAX + 1] = "";

	/* An after-read rule belongs to one run, and tbctl never writes its policy. */
	if (!option)
		return;
	if (rule->pattern)
		tb_rule_name(rule, name);
	snprintf(value, sizeof(value), "%s%s%s%s", is_socket ? "unix:" : "", rule->path,
		 *name && rule->path[1] ? "/" : "", name);
	tb_print_entry(out, option, value);
}

static void print_address_rule(FILE *out, const struct tb_address_rule *rule)
{
	const struct threadbox_address_rule *match = &rule->match;
	char value[TB_ADDRESS_SIZE] = TB_PRIVATE;

	/* Of the rules that "private" stands for, the one on this machine is written for all. */
	if (match->kind != THREADBOX_RULE_BLOCK || !tb_is(rule->source.value, TB_PRIVATE))
		tb_format_address(match, value);
	else if (!(match->flags & THREADBOX_ADDRESS_LOCAL))
		return;
	tb_print_entry(out, tb_rule_option(match->kind, match->access), value);
}

static void print_policy(FILE *out, const void *subject)
{
	const struct threadbox_policy *policy = subject;

	print_settings(out, policy);
	for (size_t i = 0; i < policy->command_option_count; i++)
		tb_print_entry(out, policy->command_options[i].option,
			       policy->command_options[i].value);
	for (size_t i = 0; i < policy->rules.path_count; i++)
		print_path_rule(out, &policy->rules.paths[i]);
	for (size_t i = 0; i < policy->names.path_count; i++) {
		const struct tb_path_rule *rule = &policy->names.paths[i];
		char text[TB_NAME_RULE_SIZE];

		tb_print_entry(out, rule->source.option, tb_spell_name_rule(rule, text));
	}
	for (size_t i = 0; i < policy->rules.address_count; i++)
		print_address_rule(out, &policy->rules.addresses[i]);
}

char *threadbox_policy_text(const struct threadbox_policy *policy)
{
	if (policy)
		return tb_print_to_text(print_policy, policy);
	tb_fail_no_policy();
	return NULL;
}
