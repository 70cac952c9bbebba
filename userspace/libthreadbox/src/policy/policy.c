// SPDX-License-Identifier: MIT
/* Making, copying and checking a policy. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "common/error.h"
#include "policy/command.h"
#include "policy/islands.h"
#include "policy/names.h"
#include "policy/registry.h"

struct threadbox_policy *threadbox_policy_new(const char *promises, const char *name)
{
	struct threadbox_policy *policy = calloc(1, sizeof(*policy));

	if (!policy) {
		tb_fail_no_memory();
		return NULL;
	}
	policy->baseline = true;
	policy->add_name_servers = true;
	if (tb_parse_promises(promises, &policy->promises) < 0 ||
	    (name && threadbox_policy_set(policy, "name", name) < 0)) {
		threadbox_policy_free(policy);
		return NULL;
	}
	return policy;
}

int tb_fail_no_policy(void)
{
	return tb_fail(EINVAL, "the policy is NULL: check what made it for errors");
}

static int copy_lists(struct threadbox_policy *copy, const struct threadbox_policy *policy)
{
	for (size_t i = 0; i < policy->command_option_count; i++)
		if (tb_add_command_option(copy, &policy->command_options[i]) < 0)
			return -1;
	return tb_rules_add_all(&copy->rules, &policy->rules) ?:
		       tb_rules_add_all(&copy->names, &policy->names) ?:
		       tb_rules_add_all(&copy->name_servers, &policy->name_servers);
}

struct threadbox_policy *threadbox_policy_copy(const struct threadbox_policy *policy)
{
	struct threadbox_policy *copy;

	if (!policy) {
		tb_fail_no_policy();
		return NULL;
	}
	copy = threadbox_policy_new("", policy->name);
	if (!copy)
		return NULL;
	copy->promises = policy->promises;
	copy->deny = policy->deny;
	copy->complain = policy->complain;
	copy->inherit = policy->inherit;
	copy->baseline = policy->baseline;
	copy->check_peers = policy->check_peers;
	copy->add_name_servers = policy->add_name_servers;
	copy->ignore_missing = policy->ignore_missing;
	copy->named = policy->named;
	copy->blocks = policy->blocks;
	copy->connects = policy->connects;
	copy->file = policy->file ? strdup(policy->file) : NULL;
	if ((policy->file && !copy->file) || copy_lists(copy, policy) < 0) {
		threadbox_policy_free(copy);
		tb_fail_no_memory();
		return NULL;
	}
	return copy;
}

struct threadbox_policy *tb_policy_hold(struct threadbox_policy *policy)
{
	policy->holders++;
	return policy;
}

void threadbox_policy_free(struct threadbox_policy *policy)
{
	if (!policy || policy->holders-- > 0)
		return;
	if (policy->backend)
		tb_unregister_policy(policy);
	if (policy->backend && policy->backend->release)
		policy->backend->release(policy);
	tb_rules_truncate(&policy->rules, 0, 0);
	tb_rules_truncate(&policy->name_servers, 0, 0);
	tb_rules_truncate(&policy->names, 0, 0);
	tb_free_command_options(policy);
	free(policy->warnings);
	free(policy->file);
	free(policy);
}

const char *threadbox_policy_name(const struct threadbox_policy *policy)
{
	return policy ? policy->name : "";
}

uint32_t tb_policy_mode(const struct threadbox_policy *policy)
{
	if (policy->complain)
		return THREADBOX_MODE_COMPLAIN;
	return policy->deny || policy->is_spared ? THREADBOX_MODE_DENY : THREADBOX_MODE_KILL;
}

uint32_t tb_policy_promises(const struct threadbox_policy *policy)
{
	return policy->promises;
}

bool tb_policy_has_execute_rule(const struct threadbox_policy *policy)
{
	for (size_t i = 0; i < policy->rules.path_count; i++)
		if (policy->rules.paths[i].access & THREADBOX_ACCESS_EXECUTE)
			return true;
	return false;
}

static const struct tb_path_rule *find_kind(const struct tb_rules *rules, uint32_t kind)
{
	for (size_t i = 0; i < rules->path_count; i++)
		if (rules->paths[i].kind == kind && !tb_is_idle(&rules->paths[i]))
			return &rules->paths[i];
	return NULL;
}

bool tb_policy_hides(const struct threadbox_policy *policy)
{
	return find_kind(&policy->rules, THREADBOX_RULE_HIDE) ||
	       find_kind(&policy->names, THREADBOX_RULE_HIDE);
}

/* Returns whether the policy has a rule by name that is the narrow form of @promise. */
static bool has_names_for(const struct threadbox_policy *policy, uint32_t promise)
{
	return promise == THREADBOX_PROMISE_RPATH && find_kind(&policy->names, THREADBOX_RULE_READ);
}

int tb_fail_not_narrower(const struct threadbox_policy *policy,
			 const struct threadbox_state *state, enum tb_extent extent)
{
	char more[TB_PROMISES_SIZE], held[TB_PROMISES_SIZE];

	if (extent == TB_PROCESS)
		return tb_fail(EPERM, "a confined thread cannot restrict the other threads: "
			       "restrict the process first, or from an unconfined thread");
	return tb_fail(EPERM,
		       "this thread is confined to \"%s\", and cannot add \"%s\": a sandbox only "
		       "narrows. %s",
		       tb_format_promises(state->declared, held),
		       tb_format_promises(policy->promises & ~state->declared, more),
		       extent == TB_SCOPE ?
			       "Add it to the outer sandbox, or leave it out of this one" :
			       "Where a thread is reused, give each task a scope instead");
}

int tb_fail_at(const char *file, const struct tb_source *source)
{
	tb_fail_within("%s \"%s\"", source->option, source->value);
	return file && source->line ? tb_fail_within("%s:%u", file, source->line) : -1;
}

/* Fails if the policy has @promise, which the rule at @source would narrow. */
static int check_rule(const struct threadbox_policy *policy, uint32_t promise,
		      const struct tb_source *source)
{
	char name[TB_PROMISES_SIZE];

	if (!(policy->promises & promise))
		return 0;
	tb_fail(EINVAL, "the %s promise allows this everywhere, so the rule would limit nothing: "
		"drop the promise, or the rule", tb_format_promises(promise, name));
	return tb_fail_at(policy->file, source);
}

static uint32_t promise_narrowed_by_path(const struct tb_path_rule *rule)
{
	if (rule->kind == THREADBOX_RULE_READ)
		return THREADBOX_PROMISE_RPATH;
	if (rule->kind == THREADBOX_RULE_WRITE)
		return THREADBOX_PROMISE_WPATH;
	if (rule->kind == THREADBOX_RULE_GRANT &&
	    rule->access & (THREADBOX_ACCESS_CONNECT | THREADBOX_ACCESS_BIND))
		return THREADBOX_PROMISE_UNIX;
	return 0;
}

static uint32_t promise_narrowed_by_address(const struct tb_address_rule *rule)
{
	if (rule->match.kind == THREADBOX_RULE_BLOCK)
		return 0;
	return rule->match.family == AF_UNIX ? THREADBOX_PROMISE_UNIX : THREADBOX_PROMISE_NET;
}

/* Beside a block rule of its family, a connect rule makes an exception, and so has a use. */
static uint32_t unless_exception(const struct threadbox_policy *policy, uint32_t access,
				 uint32_t promise)
{
	return access == THREADBOX_ACCESS_CONNECT ? promise & ~policy->blocks : promise;
}

uint32_t tb_promise_against_path(const struct threadbox_policy *policy,
				 const struct tb_path_rule *rule)
{
	return unless_exception(policy, rule->access, promise_narrowed_by_path(rule));
}

uint32_t tb_promise_against_address(const struct threadbox_policy *policy,
				    const struct tb_address_rule *rule)
{
	return unless_exception(policy, rule->match.access, promise_narrowed_by_address(rule));
}

bool tb_policy_has_rules_against(const struct threadbox_policy *policy, uint32_t promise)
{
	for (size_t i = 0; i < policy->rules.path_count; i++)
		if (tb_promise_against_path(policy, &policy->rules.paths[i]) == promise)
			return true;
	for (size_t i = 0; i < policy->rules.address_count; i++)
		if (tb_promise_against_address(policy, &policy->rules.addresses[i]) == promise)
			return true;
	return has_names_for(policy, promise);
}

bool tb_policy_has_rules_for(const struct threadbox_policy *policy, uint32_t promise)
{
	for (size_t i = 0; i < policy->rules.path_count; i++)
		if (promise_narrowed_by_path(&policy->rules.paths[i]) == promise)
			return true;
	for (size_t i = 0; i < policy->rules.address_count; i++)
		if (promise_narrowed_by_address(&policy->rules.addresses[i]) == promise)
			return true;
	return has_names_for(policy, promise);
}

uint32_t tb_policy_reach(const struct threadbox_policy *policy)
{
	uint32_t reach = policy->promises;

	if (has_names_for(policy, THREADBOX_PROMISE_RPATH))
		reach |= THREADBOX_PROMISE_RPATH;
	for (size_t i = 0; i < policy->rules.path_count; i++)
		reach |= promise_narrowed_by_path(&policy->rules.paths[i]);
	for (size_t i = 0; i < policy->rules.address_count; i++)
		reach |= promise_narrowed_by_address(&policy->rules.addresses[i]);
	return reach;
}

static bool has_rules_on_socket_files(const struct tb_rules *rules)
{
	for (size_t i = 0; i < rules->path_count; i++)
		if (rules->paths[i].access & (THREADBOX_ACCESS_CONNECT | THREADBOX_ACCESS_BIND))
			return true;
	return false;
}

bool tb_policy_has_socket_rules(const struct threadbox_policy *policy)
{
	return policy->rules.address_count || has_rules_on_socket_files(&policy->rules);
}

bool tb_policy_has_only_ports(const struct threadbox_policy *policy)
{
	for (size_t i = 0; i < policy->rules.address_count; i++) {
		const struct threadbox_address_rule *rule = &policy->rules.addresses[i].match;

		if (rule->kind != THREADBOX_RULE_GRANT ||
		    rule->access != THREADBOX_ACCESS_CONNECT || rule->family != AF_UNSPEC ||
		    rule->flags & THREADBOX_ADDRESS_ANY_PORT)
			return false;
	}
	return policy->rules.address_count && !has_rules_on_socket_files(&policy->rules);
}

/* Dropping an island would make it writable, so this case has a cure of its own. */
static int check_islands(const struct threadbox_policy *policy)
{
	const struct tb_path_rule *island =
		(policy->promises & THREADBOX_PROMISE_RPATH) ? tb_find_any_island(policy) : NULL;

	if (!island)
		return 0;
	tb_fail(EINVAL, "a read rule cannot stand beside the rpath promise: to read everything and "
		"keep this read-only, drop the promise and add a read rule on / (--read / in "
		"tbctl, read=[\"/\"] in Python)");
	return tb_fail_at(policy->file, &island->source);
}

int tb_policy_check(const struct threadbox_policy *policy)
{
	const struct tb_path_rule *name = find_kind(&policy->names, THREADBOX_RULE_READ);

	if (check_islands(policy) < 0 ||
	    (name && check_rule(policy, THREADBOX_PROMISE_RPATH, &name->source) < 0))
		return -1;
	for (size_t i = 0; i < policy->rules.path_count; i++) {
		const struct tb_path_rule *rule = &policy->rules.paths[i];

		if (check_rule(policy, tb_promise_against_path(policy, rule), &rule->source) < 0)
			return -1;
		if ((rule->access & THREADBOX_ACCESS_EXECUTE) &&
		    !(policy->promises & THREADBOX_PROMISE_PROC)) {
			tb_fail(EINVAL, "nothing can be run without the proc promise: add it");
			return tb_fail_at(policy->file, &rule->source);
		}
	}
	for (size_t i = 0; i < policy->rules.address_count; i++) {
		const struct tb_address_rule *rule = &policy->rules.addresses[i];

		if (check_rule(policy, tb_promise_against_address(policy, rule), &rule->source) < 0)
			return -1;
	}
	return 0;
}
