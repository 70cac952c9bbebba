// SPDX-License-Identifier: MIT
/* The connect and bind rules for the sockets that were used. */

#include <stdlib.h>
#include <string.h>
#include <threadbox_tool.h>

#include "common/output.h"
#include "learn/rules.h"

/* By default, net.ipv4.ip_local_port_range begins at this port. */
#define FIRST_EPHEMERAL_PORT 32768

static long port_of(const char *address)
{
	const char *colon = strrchr(address, ':');

	return colon ? strtol(colon + 1, NULL, 10) : 0;
}

static char *inet_rule(const char *address, bool any_port)
{
	const char *colon = strrchr(address, ':');

	if (colon && (any_port || !port_of(address)))
		return formatted("%.*s:*", (int)(colon - address), address);
	return allocated(strdup(address));
}

static void add_inet_rules(const struct findings *findings, struct profile *profile)
{
	const struct uses *all = &findings->command.inet;
	/* This marks the ports that the kernel chose for the command's own listeners. */
	bool *chosen = allocated(calloc(UINT16_MAX + 1, sizeof(*chosen)));
	const struct use *use;
	bool binds = false;

	for (use = all->first; use; use = use->next) {
		binds |= use->kinds & USE_BIND;
		if ((use->kinds & (USE_BIND | USE_LISTEN)) == USE_LISTEN)
			chosen[(uint16_t)port_of(use->target)] = true;
	}
	for (use = profile->inet.first; use; use = use->next) {
		uint16_t port = port_of(use->target);
		/* A datagram server answers to whatever port its client was given. */
		bool answers = binds && use->kinds & USE_SEND && port >= FIRST_EPHEMERAL_PORT;

		if (use->kinds & (USE_BIND | USE_LISTEN))
			strings_add(&profile->rules[RULE_BIND],
				    inet_rule(use->target, chosen[port]));
		if (use->kinds & (USE_CONNECT | USE_SEND))
			strings_add(&profile->rules[RULE_CONNECT],
				    inet_rule(use->target, chosen[port] || answers));
	}
	free(chosen);
}

/*
 * Returns the rule for @target, or NULL if the socket did not exist: with any unix rule, such an
 * attempt just fails.
 */
static char *unix_rule(const struct findings *findings, const char *target)
{
	char *parent, *place, *rule = NULL;
	bool own = uses_of(&findings->command.local, target) & USE_BIND;

	if (*target != '/')
		return *target == '@' ? formatted("unix:%s", target) : NULL;
	parent = parent_path(target);
	place = stable_ancestor(findings, parent);
	if (!strcmp(place, parent)) {
		/* A socket that the command made and removed may have had a random name. */
		bool by_directory = own && is_transient(findings, target) && !why_too_broad(parent);

		rule = formatted("unix:%s", by_directory ? parent : target);
	} else if (own || !is_transient(findings, target)) {
		rule = formatted("unix:%s", place);
	}
	free(parent);
	free(place);
	return rule;
}

static void add_unix_rules(const struct findings *findings, struct profile *profile)
{
	for (const struct use *use = profile->local.first; use; use = use->next) {
		char *rule = unix_rule(findings, use->target);

		if (rule && use->kinds & USE_BIND)
			strings_add(&profile->rules[RULE_BIND], allocated(strdup(rule)));
		if (rule && use->kinds & (USE_CONNECT | USE_SEND))
			strings_add(&profile->rules[RULE_CONNECT], allocated(strdup(rule)));
		free(rule);
	}
}

static void replace_promise(const struct findings *findings, struct profile *profile,
			    uint32_t promise,
			    void (*add_rules)(const struct findings *, struct profile *))
{
	const struct strings *rules = profile->rules;
	size_t before = rules[RULE_CONNECT].count + rules[RULE_BIND].count;

	if (profile->beyond_rules & promise)
		return;
	add_rules(findings, profile);
	/*
	 * The promise is dropped only if a rule was added, because without a rule of its family
	 * even a socket opened earlier needs the promise.
	 */
	/* cppcheck-suppress knownConditionTrueFalse ; add_rules() changes the counts. */
	if (rules[RULE_CONNECT].count + rules[RULE_BIND].count > before)
		profile->promises &= ~promise;
}

void learn_address_rules(const struct findings *findings, struct profile *profile)
{
	replace_promise(findings, profile, THREADBOX_PROMISE_NET, add_inet_rules);
	replace_promise(findings, profile, THREADBOX_PROMISE_UNIX, add_unix_rules);
}
