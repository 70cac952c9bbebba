// SPDX-License-Identifier: MIT
/* Which lines one part of a policy file needs, to allow what another policy does as well. */

#include <errno.h>
#include <sys/socket.h>

#include "address/address.h"
#include "ask/grants.h"
#include "common/error.h"
#include "common/text.h"
#include "file/syntax.h"
#include "policy/islands.h"
#include "policy/options.h"
#include "widen/changes.h"

#define RPATH THREADBOX_PROMISE_RPATH
#define WPATH THREADBOX_PROMISE_WPATH

static void print_plainly(FILE *out, const void *value)
{
	tb_print_without_variables(out, value, strlen(value));
}

static int add_line(struct tb_changes *changes, const char *option, const char *value)
{
	char *escaped = tb_print_to_text(print_plainly, value);

	if (!escaped)
		return -1;
	tb_print_entry(changes->out, option, changes->has_variables ? escaped : value);
	free(escaped);
	return 0;
}

static int add_path(struct tb_changes *changes, const char *option, const char *prefix,
		    const char *path)
{
	const char *directory = changes->directory;
	char value[sizeof("unix:./") + PATH_MAX];
	const char *start = "";

	if (directory && directory[1] && tb_is_within(path, directory)) {
		path += strlen(directory);
		path = *path ? path + 1 : ".";
		/* These would mean the home directory, and an abstract socket. */
		start = *path == '~' || *path == '@' ? "./" : "";
	}
	snprintf(value, sizeof(value), "%s%s%s", prefix, start, path);
	return add_line(changes, option, value);
}

static int leave_out(const struct tb_changes *changes, const char *option, const char *value,
		     const char *reason)
{
	changes->note("%s = %s is left out, as the file %s", option, value, reason);
	return 0;
}

static bool is_island(const struct tb_rules *rules, const struct tb_path_rule *read)
{
	for (size_t i = 0; i < rules->path_count; i++)
		if (rules->paths[i].kind == THREADBOX_RULE_WRITE &&
		    tb_is_within(read->path, rules->paths[i].path))
			return true;
	return false;
}

/* Beneath the new write rule, a read rule would become an island that nobody asked for. */
static void drop_reads_within(struct tb_changes *changes, const char *path)
{
	const struct tb_rules *rules = &changes->old->rules;

	/* A rule by name stays, because it may be meant to keep a name from being made. */
	for (size_t i = 0; i < rules->path_count; i++) {
		const struct tb_path_rule *rule = &rules->paths[i];

		if (rule->kind == THREADBOX_RULE_READ && tb_is_within(rule->path, path) &&
		    !is_island(rules, rule))
			changes->is_dropped[rule->source.line] = true;
	}
}

static int add_file_rule(struct tb_changes *changes, const struct tb_path_rule *rule)
{
	const struct tb_path_rule *nearest = tb_nearest_rule(changes->old, rule->path);
	const char *option = rule->source.option, *tmp = tb_policy_tmp(changes->old);
	bool writes = rule->kind == THREADBOX_RULE_WRITE;

	if (nearest && nearest->kind == THREADBOX_RULE_HIDE)
		return leave_out(changes, option, rule->path, "hides that");
	if (nearest && (!writes || nearest->kind == THREADBOX_RULE_WRITE))
		return 0;
	/* A write rule allows reading too, which wpath does not. */
	if (!writes || changes->promises & WPATH)
		return (changes->promises & RPATH) ? 0 : add_path(changes, "read", "", rule->path);
	if (nearest && is_island(&changes->old->rules, nearest))
		return leave_out(changes, option, rule->path, "makes that read-only");
	if (tmp && !strcmp(tmp, rule->path))
		return leave_out(changes, option, rule->path, "has tmp, which is narrower");
	drop_reads_within(changes, rule->path);
	return add_path(changes, option, "", rule->path);
}

static int add_socket_file_rule(struct tb_changes *changes, const struct tb_path_rule *rule)
{
	const struct tb_rules *rules = &changes->old->rules;

	if (rule->access == THREADBOX_ACCESS_CONNECT && tb_find_path_block(rules, rule->path).value)
		return leave_out(changes, rule->source.option, rule->source.value, "blocks that");
	if (changes->promises & THREADBOX_PROMISE_UNIX ||
	    tb_grants_path(rules, rule->access, rule->path))
		return 0;
	return add_path(changes, rule->source.option, "unix:", rule->path);
}

static bool has_same_rule(const struct tb_rules *rules, const struct threadbox_address_rule *rule)
{
	for (size_t i = 0; i < rules->address_count; i++)
		if (!memcmp(&rules->addresses[i].match, rule, sizeof(*rule)))
			return true;
	return false;
}

static int add_address_rule(struct tb_changes *changes, const struct tb_address_rule *rule)
{
	const struct threadbox_address_rule *match = &rule->match;
	bool is_one_address = !(match->flags & THREADBOX_ADDRESS_ANY_PORT);
	uint32_t promise =
		match->family == AF_UNIX ? THREADBOX_PROMISE_UNIX : THREADBOX_PROMISE_NET;
	char value[TB_ADDRESS_SIZE];

	tb_format_address(match, value);
	if (match->access == THREADBOX_ACCESS_CONNECT &&
	    tb_find_host_block(changes->old, match).value)
		return leave_out(changes, rule->source.option, value, "blocks that");
	if (changes->promises & promise || has_same_rule(&changes->old->rules, match) ||
	    (is_one_address && tb_grants_host(changes->old, match->access, match)))
		return 0;
	return add_line(changes, rule->source.option, value);
}

/* A promise cannot stand beside the rules that narrow it. */
static int add_promises(struct tb_changes *changes)
{
	const struct threadbox_policy *old = changes->old;
	uint32_t added = changes->more->promises & ~old->promises;

	if (added & WPATH && tb_policy_has_rules_against(old, WPATH))
		return tb_fail(EINVAL, "the run needs wpath, which would replace the write rules: "
			       "make that change in the file, and merge again");
	if (added & RPATH && tb_policy_has_rules_against(old, RPATH)) {
		added &= ~RPATH;
		if (!tb_nearest_rule(old, "/") && add_line(changes, "read", "/") < 0)
			return -1;
	}
	changes->promises = old->promises | added;
	for (size_t i = 0; i < old->rules.path_count; i++)
		if (tb_promise_against_path(old, &old->rules.paths[i]) & added)
			changes->is_dropped[old->rules.paths[i].source.line] = true;
	for (size_t i = 0; i < old->rules.address_count; i++)
		if (tb_promise_against_address(old, &old->rules.addresses[i]) & added)
			changes->is_dropped[old->rules.addresses[i].source.line] = true;
	return 0;
}

int tb_find_changes(struct tb_changes *changes)
{
	const struct tb_rules *more = &changes->more->rules;
	int result = add_promises(changes);

	for (size_t i = 0; result == 0 && i < more->path_count; i++)
		result = more->paths[i].access ? add_socket_file_rule(changes, &more->paths[i]) :
						 add_file_rule(changes, &more->paths[i]);
	for (size_t i = 0; result == 0 && i < more->address_count; i++)
		result = add_address_rule(changes, &more->addresses[i]);
	return result;
}
