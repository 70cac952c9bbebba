// SPDX-License-Identifier: MIT
/* Rules on addresses, and the names in them. */

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "address/address.h"
#include "address/match.h"
#include "address/private.h"
#include "common/error.h"
#include "common/text.h"
#include "policy/hosts.h"
#include "policy/paths.h"

#define RESOLV_CONF "/etc/resolv.conf"
#define DNS_PORT 53

/* Adds @rule for the numeric address @ip, unless it is there. Like libc, it skips a bad one. */
static int add_ip(struct tb_rules *rules, struct tb_address_rule rule, char *ip)
{
	ip[strcspn(ip, "%;#")] = '\0';
	if (!tb_parse_ip(ip, &rule.match))
		return 0;
	for (size_t i = 0; i < rules->address_count; i++)
		if (!memcmp(&rules->addresses[i].match, &rule.match, sizeof(rule.match)))
			return 0;
	return tb_rules_add_address(rules, &rule);
}

static int add_resolvers(struct tb_rules *rules, uint32_t flags, const struct tb_source *source)
{
	const struct tb_address_rule rule = {
		.match.kind = THREADBOX_RULE_GRANT,
		.match.access = THREADBOX_ACCESS_CONNECT,
		.match.flags = flags,
		.match.port = DNS_PORT,
		.source = *source,
	};
	FILE *file = fopen(RESOLV_CONF, "rce");
	char ip[64] = "127.0.0.1", *line = NULL;
	int result = 0, servers = 0;
	size_t size = 0;

	if (!file && errno != ENOENT)
		return tb_fail(EINVAL, "cannot read " RESOLV_CONF ": %s: %s", tb_describe(errno),
			       flags ? "make the policy where it can be read, since block keeps "
				       "its name servers reachable" : "use a numeric address");
	while (file && !result && getline(&line, &size, file) > 0) {
		if (sscanf(line, "nameserver %63s", ip) == 1) {
			result = add_ip(rules, rule, ip);
			servers++;
		}
	}
	free(line);
	if (file)
		fclose(file);
	/* If resolv.conf names no server, libc asks the local machine. */
	return servers ? result : add_ip(rules, rule, ip);
}

/* Returns @rule with the host and ports of @match. */
static struct tb_address_rule rule_on(struct tb_address_rule rule,
				      struct threadbox_address_rule match)
{
	match.kind = rule.match.kind;
	match.access = rule.match.access;
	rule.match = match;
	return rule;
}

static int add_each_ip(struct tb_rules *rules, struct tb_address_rule rule,
		       const struct addrinfo *found)
{
	for (const struct addrinfo *next = found; next; next = next->ai_next) {
		char ip[NI_MAXHOST];

		if (!getnameinfo(next->ai_addr, next->ai_addrlen, ip, sizeof(ip), NULL, 0,
				 NI_NUMERICHOST) && add_ip(rules, rule, ip) < 0)
			return -1;
	}
	return 0;
}

static int add_host(struct tb_rules *rules, const struct tb_address_rule *rule,
		    struct tb_address *address)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;
	int result = getaddrinfo(address->host, NULL, &hints, &found);

	if (result == EAI_MEMORY)
		return tb_fail_no_memory();
	if (result)
		return tb_fail(EINVAL, "the host \"%s\" does not resolve: %s, or use its address",
			       address->host,
			       result == EAI_AGAIN ? "check the name server" : "check its name");
	do
		result = add_each_ip(rules, rule_on(*rule, address->match), found);
	while (!result && tb_next_ports(address));
	freeaddrinfo(found);
	if (result < 0 || rule->match.kind == THREADBOX_RULE_BLOCK)
		return result;
	return add_resolvers(rules, 0, &rule->source);
}

struct adding {
	struct tb_rules *rules;
	struct tb_address_rule rule;
};

static int add_network(const struct threadbox_address_rule *network, void *context)
{
	const struct adding *adding = context;
	const struct tb_address_rule rule = rule_on(adding->rule, *network);

	return tb_rules_add_address(adding->rules, &rule);
}

int tb_add_address(struct tb_rules *rules, uint32_t kind, uint32_t access,
		   const struct tb_source *source)
{
	struct adding adding = { rules, { { .kind = kind, .access = access }, *source } };
	bool blocks = kind == THREADBOX_RULE_BLOCK;
	struct tb_address address;

	if (blocks && tb_is(source->value, TB_PRIVATE))
		return tb_visit_private(add_network, &adding);
	if (blocks ? tb_parse_blocked_address(source->value, &address) :
		     tb_parse_address(source->value, &address))
		return -1;
	if (address.path) {
		const struct tb_path_rule socket_rule = {
			.path = address.path,
			.kind = kind,
			.access = access,
			.source = *source,
		};

		return tb_add_socket(rules, &socket_rule);
	}
	if (blocks && tb_is(address.host, TB_PRIVATE))
		return tb_fail(EINVAL,
			       TB_PRIVATE " takes no port: block it whole, and open what is "
					  "needed with connect rules");
	if (*address.host)
		return add_host(rules, &adding.rule, &address);
	do {
		if (add_network(&address.match, &adding) < 0)
			return -1;
	} while (tb_next_ports(&address));
	return 0;
}

int tb_find_name_servers(struct threadbox_policy *policy)
{
	static const struct tb_source source = { "block", "the name servers", 0 };
	uint32_t reachable = policy->promises | policy->connects;

	if (!(policy->blocks & reachable & THREADBOX_PROMISE_NET) ||
	    policy->name_servers.address_count ||
	    add_resolvers(&policy->name_servers, THREADBOX_ADDRESS_UNBLOCKED, &source) == 0)
		return 0;
	tb_rules_truncate(&policy->name_servers, 0, 0);
	return -1;
}

bool tb_unblocks(const struct threadbox_policy *policy, const struct tb_address_rule *server)
{
	if (policy->promises & THREADBOX_PROMISE_NET)
		return true;
	if (policy->add_name_servers)
		return policy->connects & THREADBOX_PROMISE_NET;
	for (size_t i = 0; i < policy->rules.address_count; i++) {
		const struct threadbox_address_rule *rule = &policy->rules.addresses[i].match;

		if (rule->kind == THREADBOX_RULE_GRANT && rule->access & THREADBOX_ACCESS_CONNECT &&
		    tb_match_length(rule, &server->match) >= 0)
			return true;
	}
	return false;
}
