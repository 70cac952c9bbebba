// SPDX-License-Identifier: MIT
/* Which rule decides on a path or an address. */

#include <string.h>
#include <sys/socket.h>

#include "address/address.h"
#include "address/match.h"
#include "ask/grants.h"
#include "policy/hosts.h"
#include "policy/names.h"
#include "policy/paths.h"

const struct tb_path_rule *tb_nearest_object_rule(const struct tb_rules *rules, const char *path)
{
	const struct tb_path_rule *nearest = NULL;

	for (size_t i = 0; i < rules->path_count; i++) {
		const struct tb_path_rule *rule = &rules->paths[i];

		if (rule->kind > THREADBOX_RULE_HIDE || !tb_is_within(path, rule->path))
			continue;
		if (!nearest || strlen(rule->path) > strlen(nearest->path) ||
		    (strlen(rule->path) == strlen(nearest->path) && rule->kind > nearest->kind))
			nearest = rule;
	}
	return nearest;
}

struct tb_fit tb_fit_name_rule(const struct tb_path_rule *rule, const char *path)
{
	size_t start = strlen(rule->path);
	struct tb_fit fit = { 0 };

	if (tb_is_idle(rule) || !tb_is_within(path, rule->path))
		return fit;
	start += path[start] == '/';
	fit = tb_fit_pattern(rule->pattern, path + start);
	fit.length += fit.length ? start : 0;
	return fit;
}

const struct tb_path_rule *tb_nearest_rule(const struct threadbox_policy *policy, const char *path)
{
	static const uint32_t kinds[] = { THREADBOX_RULE_HIDE, THREADBOX_RULE_READ };
	const struct tb_path_rule *nearest = tb_nearest_object_rule(&policy->rules, path);
	size_t length = nearest ? strlen(nearest->path) : 0;

	for (size_t k = 0; k < TB_COUNT(kinds); k++) {
		for (size_t i = 0; i < policy->names.path_count; i++) {
			const struct tb_path_rule *rule = &policy->names.paths[i];
			size_t fit =
				rule->kind == kinds[k] ? tb_fit_name_rule(rule, path).length : 0;

			/* A pattern uncovers only what is hidden from its own directory up. */
			if (fit <= length ||
			    (rule->kind == THREADBOX_RULE_READ && nearest &&
			     nearest->kind == THREADBOX_RULE_HIDE && length > strlen(rule->path)))
				continue;
			nearest = rule;
			length = fit;
		}
	}
	return nearest;
}

static bool covers(const struct tb_path_rule *rule, const char *path)
{
	char name[NAME_MAX + 1];
	const char *rest;

	if (!tb_is_within(path, rule->path))
		return false;
	if (!rule->pattern)
		return true;
	rest = path + strlen(rule->path);
	tb_rule_name(rule, name);
	return !strcmp(rest + (*rest == '/'), name);
}

bool tb_grants_path(const struct tb_rules *rules, uint32_t access, const char *path)
{
	for (size_t i = 0; i < rules->path_count; i++)
		if (rules->paths[i].kind == THREADBOX_RULE_GRANT &&
		    rules->paths[i].access & access && covers(&rules->paths[i], path))
			return true;
	return false;
}

static bool parse_numeric(const char *text, struct tb_address *address)
{
	return tb_parse_address(text, address) == 0 && !address->path && !*address->host;
}

static bool is_name_server(const struct threadbox_policy *policy,
			   const struct threadbox_address_rule *address)
{
	for (size_t i = 0; i < policy->name_servers.address_count; i++) {
		const struct tb_address_rule *server = &policy->name_servers.addresses[i];

		if (tb_match_length(&server->match, address) >= 0 && tb_unblocks(policy, server))
			return true;
	}
	return false;
}

bool tb_grants_host(const struct threadbox_policy *policy, uint32_t access,
		    const struct threadbox_address_rule *address)
{
	for (size_t i = 0; i < policy->rules.address_count; i++) {
		const struct threadbox_address_rule *rule = &policy->rules.addresses[i].match;

		if (rule->kind == THREADBOX_RULE_GRANT && rule->access & access &&
		    tb_match_length(rule, address) >= 0)
			return true;
	}
	return access == THREADBOX_ACCESS_CONNECT && is_name_server(policy, address);
}

bool tb_grants_address(const struct threadbox_policy *policy, uint32_t access, const char *text)
{
	struct tb_address address;

	return parse_numeric(text, &address) && tb_grants_host(policy, access, &address.match);
}

/* A deeper directory comes first, then a rule on one name, and block wins a tie. */
static size_t precedence(const struct tb_path_rule *rule)
{
	return 4 * strlen(rule->path) + 2 * !!rule->pattern + (rule->kind == THREADBOX_RULE_BLOCK);
}

struct tb_block tb_find_path_block(const struct tb_rules *rules, const char *path)
{
	const struct tb_path_rule *deciding = NULL;

	for (size_t i = 0; i < rules->path_count; i++) {
		const struct tb_path_rule *rule = &rules->paths[i];

		if (rule->access & THREADBOX_ACCESS_CONNECT && covers(rule, path) &&
		    (!deciding || precedence(rule) > precedence(deciding)))
			deciding = rule;
	}
	if (!deciding || deciding->kind != THREADBOX_RULE_BLOCK)
		return (struct tb_block) { 0 };
	return (struct tb_block) { deciding->source.value, deciding->pattern };
}

struct tb_block tb_find_host_block(const struct threadbox_policy *policy,
				   const struct threadbox_address_rule *address)
{
	struct tb_block block = { 0 };
	int granted = -1, blocked = -1;

	if (is_name_server(policy, address))
		return block;
	for (size_t i = 0; i < policy->rules.address_count; i++) {
		const struct tb_address_rule *rule = &policy->rules.addresses[i];
		int length = tb_match_length(&rule->match, address);

		if (rule->match.kind == THREADBOX_RULE_BLOCK && length > blocked) {
			blocked = length;
			block.value = rule->source.value;
		} else if (rule->match.kind == THREADBOX_RULE_GRANT && length > granted &&
			   rule->match.access & THREADBOX_ACCESS_CONNECT) {
			granted = length;
		}
	}
	if (granted > blocked)
		return (struct tb_block) { 0 };
	block.is_final = blocked >= (int)address->length;
	return block;
}

struct tb_block tb_find_address_block(const struct threadbox_policy *policy, const char *text)
{
	struct tb_address address;

	return parse_numeric(text, &address) ? tb_find_host_block(policy, &address.match) :
					       (struct tb_block) { 0 };
}

struct tb_block tb_find_protocol_block(const struct tb_rules *rules)
{
	for (size_t i = 0; i < rules->address_count; i++)
		if (rules->addresses[i].match.kind == THREADBOX_RULE_BLOCK &&
		    rules->addresses[i].match.family != AF_UNIX)
			return (struct tb_block) { rules->addresses[i].source.value, true };
	return (struct tb_block) { 0 };
}
