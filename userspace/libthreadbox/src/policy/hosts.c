// SPDX-License-Identifier: MIT
/* Rules on addresses, and the names in them. */

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "policy/address.h"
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

static int add_resolvers(struct tb_rules *rules, const struct tb_source *source)
{
	const struct tb_address_rule rule = {
		.match.kind = THREADBOX_RULE_GRANT,
		.match.access = THREADBOX_ACCESS_CONNECT,
		.match.port = DNS_PORT,
		.source = *source,
	};
	FILE *file = fopen(RESOLV_CONF, "rce");
	char ip[64] = "127.0.0.1", *line = NULL;
	int result = 0, servers = 0;
	size_t size = 0;

	if (!file && errno != ENOENT)
		return tb_fail(EINVAL, "cannot read " RESOLV_CONF ": %s: use a numeric address",
			       tb_describe(errno));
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

static int add_host(struct tb_rules *rules, const struct tb_address_rule *rule, const char *host)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;
	int result = getaddrinfo(host, NULL, &hints, &found);

	if (result == EAI_MEMORY)
		return tb_fail_no_memory();
	if (result)
		return tb_fail(EINVAL, "the host \"%s\" does not resolve: %s, or use its address",
			       host,
			       result == EAI_AGAIN ? "check the name server" : "check its name");
	for (const struct addrinfo *next = found; next && !result; next = next->ai_next) {
		char ip[NI_MAXHOST];

		if (!getnameinfo(next->ai_addr, next->ai_addrlen, ip, sizeof(ip), NULL, 0,
				 NI_NUMERICHOST))
			result = add_ip(rules, *rule, ip);
	}
	freeaddrinfo(found);
	return result < 0 ? -1 : add_resolvers(rules, &rule->source);
}

int tb_add_address(struct tb_rules *rules, const char *text, uint32_t access,
		   const struct tb_source *source)
{
	struct tb_address_rule rule = { .source = *source };
	struct tb_address address;

	if (tb_parse_address(text, &address) < 0)
		return -1;
	if (address.path) {
		const struct tb_path_rule socket_rule = {
			.path = address.path,
			.kind = THREADBOX_RULE_GRANT,
			.access = access,
			.source = *source,
		};

		return tb_add_socket(rules, &socket_rule);
	}
	rule.match = address.match;
	rule.match.kind = THREADBOX_RULE_GRANT;
	rule.match.access = access;
	if (*address.host)
		return add_host(rules, &rule, address.host);
	return tb_rules_add_address(rules, &rule);
}
