// SPDX-License-Identifier: MIT
/* Asking a policy whether it allows a use, and which rule would. */

#include <libgen.h>

#include "ask/grants.h"
#include "common/error.h"
#include "common/text.h"
#include "policy/islands.h"
#include "policy/names.h"
#include "policy/paths.h"
#include "policy/policy.h"
#include "policy/tmp.h"

#define SOCKET_PROMISES (THREADBOX_PROMISE_NET | THREADBOX_PROMISE_UNIX)

/* @operations has a space before and after each word. */
static bool is_among(const struct tb_use *use, const char *operations)
{
	char word[32];

	snprintf(word, sizeof(word), " %s ", use->operation ?: "?");
	return strstr(operations, word);
}

/* Returns the THREADBOX_ACCESS_* bit that a rule on sockets would have to grant, or 0. */
static uint32_t socket_access(const struct tb_use *use)
{
	if (is_among(use, " bind listen "))
		return THREADBOX_ACCESS_BIND;
	/* The kernel names a peer for the other operations if it judged them as a connect(). */
	return is_among(use, " connect send receive shutdown setsockopt getsockopt mmap ") ?
		       THREADBOX_ACCESS_CONNECT : 0;
}

static bool makes_file(const struct tb_use *use)
{
	return use->promise == THREADBOX_PROMISE_WPATH && use->path &&
	       is_among(use, " create mkdir symlink ");
}

static bool makes_temporary_file(const struct tb_use *use)
{
	return makes_file(use) && tb_is_in_tmp(use->path, NULL);
}

/* A name does not tell a file's age, so only making a new entry is known to be allowed. */
static bool tmp_allows(const struct threadbox_policy *policy, const struct tb_use *use)
{
	const char *directory = tb_policy_tmp(policy);

	return directory && makes_file(use) && tb_is_in_tmp(use->path, directory);
}

/* With wpath alone, a program can make a temporary file but is refused when it reads it back. */
static bool tmp_would_allow(const struct threadbox_policy *policy, const struct tb_use *use)
{
	bool reads_back = use->promise == THREADBOX_PROMISE_RPATH && use->path &&
			  policy->promises & THREADBOX_PROMISE_WPATH &&
			  tb_is_in_tmp(use->path, NULL);

	return !tb_policy_tmp(policy) && (reads_back || makes_temporary_file(use));
}

/*
 * Returns whether the policy allows @use. @answer already holds the suggested rule, whose value is
 * the address of the use in rule syntax.
 */
static bool is_allowed(const struct threadbox_policy *policy, const struct tb_use *use,
		       const struct tb_path_rule *nearest, const struct tb_answer *answer)
{
	const struct tb_rules *rules = &policy->rules;
	bool promised = policy->promises & use->promise;

	if (answer->hidden_by || answer->pinned_by || answer->blocked_by)
		return false;
	/* Unlike other rules, execute limits its promise instead of standing for it. */
	if (use->promise == THREADBOX_PROMISE_PROC && use->path &&
	    tb_policy_has_execute_rule(policy))
		return promised && tb_grants_path(rules, THREADBOX_ACCESS_EXECUTE, use->path);
	if (promised || !answer->rule)
		return promised;
	if (use->promise == THREADBOX_PROMISE_RPATH)
		return nearest;
	if (use->promise == THREADBOX_PROMISE_WPATH)
		return (nearest && nearest->kind == THREADBOX_RULE_WRITE) ||
		       tmp_allows(policy, use);
	if (!(use->promise & SOCKET_PROMISES))
		return false;
	if (!answer->value)
		return tb_policy_has_rules_for(policy, use->promise);
	return use->path ? tb_grants_path(rules, socket_access(use), use->path) :
			   tb_grants_address(policy, socket_access(use), answer->value);
}

static int suggest_file_rule(const struct tb_use *use, struct tb_answer *answer)
{
	const char *numbered = tb_numbered_in(use->path);

	answer->rule = use->promise == THREADBOX_PROMISE_RPATH ? "read" :
		       use->promise == THREADBOX_PROMISE_PROC  ? "execute" : "write";
	answer->value = strdup(numbered ?: use->path);
	if (!answer->value)
		return tb_fail_no_memory();
	/* These change the directory, and a rule cannot name a file that is yet to be made. */
	if (!numbered && is_among(use, " create mkdir symlink link rename unlink rmdir bind "))
		dirname(answer->value);
	return 0;
}

static int suggest_socket_rule(const struct tb_use *use, struct tb_answer *answer)
{
	uint32_t access = socket_access(use);
	char *port;

	if (is_among(use, " socket "))
		answer->rule = "connect";
	if (!access || (!use->path && !use->address))
		return 0;
	answer->rule = access == THREADBOX_ACCESS_BIND ? "bind" : "connect";
	if (asprintf(&answer->value, "%s%s", use->path ? "unix:" : "",
		     use->path ?: use->address) < 0)
		return tb_fail_no_memory();
	/* Port 0 asks the kernel to choose one, and only a rule on every port allows that. */
	port = strrchr(answer->value, ':');
	if (use->promise == THREADBOX_PROMISE_NET && port && !strcmp(port, ":0"))
		port[1] = '*';
	return 0;
}

static int suggest_rule(const struct tb_use *use, struct tb_answer *answer)
{
	if (use->needs_promise)
		return 0;
	if (use->promise & SOCKET_PROMISES)
		return suggest_socket_rule(use, answer);
	return use->path ? suggest_file_rule(use, answer) : 0;
}

static const char *lost_after(const struct tb_rules *rules, uint32_t promise)
{
	for (size_t i = 0; i < rules->path_count; i++)
		if (rules->paths[i].kind == THREADBOX_RULE_TAINT && rules->paths[i].when & promise)
			return rules->paths[i].path;
	return NULL;
}

/* Returns the hide rule or island that keeps the path of @use from being moved, or NULL. */
static const struct tb_path_rule *pinning_rule(const struct tb_rules *rules,
					       const struct tb_use *use)
{
	const struct tb_path_rule *island;

	if (!use->path || !is_among(use, " rename unlink rmdir "))
		return NULL;
	island = tb_find_island(rules, use->path);
	/* A directory that still has anything beneath it can only be renamed. */
	if (!is_among(use, " rename "))
		return island && !strcmp(island->path, use->path) ? island : NULL;
	for (size_t i = 0; !island && i < rules->path_count; i++)
		if (rules->paths[i].kind == THREADBOX_RULE_HIDE &&
		    tb_is_within(rules->paths[i].path, use->path))
			return &rules->paths[i];
	return island;
}

/* Returns the rule by name that refuses a change which a write rule would allow, or NULL. */
static const struct tb_path_rule *guarding_name(const struct threadbox_policy *policy,
						const struct tb_use *use,
						const struct tb_path_rule *nearest)
{
	const struct tb_path_rule *outer;

	if (!use->path || use->promise != THREADBOX_PROMISE_WPATH)
		return NULL;
	outer = tb_nearest_object_rule(&policy->rules, use->path);
	if (nearest && nearest->pattern && nearest->kind == THREADBOX_RULE_READ)
		return outer && outer->kind == THREADBOX_RULE_WRITE ? nearest : NULL;
	for (size_t i = 0; i < policy->names.path_count; i++) {
		const struct tb_path_rule *rule = &policy->names.paths[i];

		if (tb_is_idle(rule) || (rule->kind == THREADBOX_RULE_READ &&
					 (!outer || outer->kind != THREADBOX_RULE_WRITE)))
			continue;
		if (is_among(use, " symlink ") ? tb_fit_name_rule(rule, use->path).is_on_way :
		    is_among(use, " rmdir ")   ? !strcmp(rule->path, use->path) :
		    is_among(use, " rename ") && tb_is_within(rule->path, use->path))
			return rule;
	}
	return NULL;
}

/* A rule by name is known by its text, as its path is only the directory that it starts in. */
static const char *value_of(const struct tb_path_rule *rule)
{
	return rule->pattern ? rule->source.value : rule->path;
}

/* Compares the suggested rule with those that the policy has. */
static void compare_rule(const struct tb_rules *rules, const struct tb_use *use,
			 struct tb_answer *answer)
{
	const struct tb_path_rule *nearest;

	answer->rule_is_given = answer->rule && answer->allowed;
	if (!answer->rule || use->promise != THREADBOX_PROMISE_WPATH)
		return;
	/* The suggestion may be for the directory, which a rule on the file does not cover. */
	nearest = tb_nearest_object_rule(rules, answer->value);
	answer->rule_is_given = nearest && nearest->kind == THREADBOX_RULE_WRITE;
	answer->rule_replaces_read = nearest && nearest->kind == THREADBOX_RULE_READ &&
				     !strcmp(nearest->path, answer->value);
}

/* Notes the block rule that refuses @use, and withdraws a suggested rule that would lose to it. */
static void find_block(const struct threadbox_policy *policy, const struct tb_use *use,
		       struct tb_answer *answer)
{
	bool connects = answer->value && socket_access(use) == THREADBOX_ACCESS_CONNECT;
	struct tb_block block = { 0 };

	if (!(policy->blocks & use->promise))
		return;
	if (use->needs_promise && use->promise == THREADBOX_PROMISE_NET)
		block = tb_find_protocol_block(&policy->rules);
	else if (connects && use->path)
		block = tb_find_path_block(&policy->rules, use->path);
	else if (connects)
		block = tb_find_address_block(policy, use->address);
	answer->blocked_by = block.value;
	if (block.is_final) {
		free(answer->value);
		answer->rule = answer->value = NULL;
	}
}

int tb_policy_ask(const struct threadbox_policy *policy, const struct tb_use *use,
		  struct tb_answer *answer)
{
	const struct tb_path_rule *nearest =
		use->path ? tb_nearest_rule(policy, use->path) : NULL;
	const struct tb_path_rule *pinning =
		pinning_rule(&policy->rules, use) ?: guarding_name(policy, use, nearest);
	bool is_hidden = nearest && nearest->kind == THREADBOX_RULE_HIDE;

	*answer = (struct tb_answer) {
		.hidden_by = is_hidden ? value_of(nearest) : NULL,
		.pinned_by = pinning ? pinning->source.option : NULL,
		.pinned_path = pinning ? value_of(pinning) : NULL,
		.is_pinned_by_name = pinning && pinning->pattern,
		.lost_after = lost_after(&policy->rules, use->promise),
		.promise_replaces_rules = tb_policy_has_rules_against(policy, use->promise),
		.promise_drops_island = use->promise == THREADBOX_PROMISE_RPATH &&
					tb_find_any_island(policy),
	};
	if (suggest_rule(use, answer) < 0)
		return -1;
	find_block(policy, use, answer);
	answer->allowed = is_allowed(policy, use, nearest, answer);
	answer->tmp_cures = !answer->allowed && !answer->hidden_by && tmp_would_allow(policy, use);
	compare_rule(&policy->rules, use, answer);
	return 0;
}

const char *tb_policy_write_outside(const struct threadbox_policy *policy, const char *directory)
{
	for (size_t i = 0; i < policy->rules.path_count; i++) {
		const struct tb_path_rule *rule = &policy->rules.paths[i];

		if (rule->kind == THREADBOX_RULE_WRITE && !tb_is_within(rule->path, directory))
			return rule->path;
	}
	return NULL;
}
