// SPDX-License-Identifier: MIT
/* Writing a policy as the text of a policy file. */

#include "common/text.h"
#include "policy/address.h"
#include "policy/options.h"
#include "policy/paths.h"
#include "policy/syntax.h"

static void print_settings(FILE *out, const struct threadbox_policy *policy)
{
	char promises[TB_PROMISES_SIZE];

	fprintf(out, "version = %d\n", TB_FORMAT_VERSION);
	if (*policy->name)
		tb_print_entry(out, "name", policy->name);
	if (policy->promises)
		fprintf(out, "promises = %s\n", tb_format_promises(policy->promises, promises));
	if (policy->deny)
		tb_print_entry(out, "on_violation", "deny");
	if (policy->complain)
		tb_print_entry(out, "complain", "true");
	if (policy->inherit)
		tb_print_entry(out, "inherit", "true");
	if (!policy->baseline)
		tb_print_entry(out, "baseline", "false");
}

static void print_path_rule(FILE *out, const struct tb_path_rule *rule)
{
	const char *option = tb_rule_option(rule->kind, rule->access);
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

static void print_policy(FILE *out, const void *subject)
{
	const struct threadbox_policy *policy = subject;

	print_settings(out, policy);
	for (size_t i = 0; i < policy->rules.path_count; i++)
		print_path_rule(out, &policy->rules.paths[i]);
	for (size_t i = 0; i < policy->rules.address_count; i++) {
		const struct threadbox_address_rule *match = &policy->rules.addresses[i].match;
		char value[TB_ADDRESS_SIZE];

		tb_format_address(match, value);
		tb_print_entry(out, tb_rule_option(match->kind, match->access), value);
	}
}

char *threadbox_policy_text(const struct threadbox_policy *policy)
{
	if (policy)
		return tb_print_to_text(print_policy, policy);
	tb_fail_no_policy();
	return NULL;
}
