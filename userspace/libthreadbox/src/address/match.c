// SPDX-License-Identifier: MIT
/* Matching an address against one rule, as the kernel does. */

#include <ifaddrs.h>
#include <netinet/in.h>
#include <string.h>

#include "address/match.h"

#define IPV4_BYTES 4
#define LOOPBACK_NETWORK 127

/* In each of these IPv6 forms, an IPv4 address follows the prefix. */
static const struct threadbox_address_rule embeddings[] = {
	/* IPv4-compatible */
	{ .family = AF_INET6, .length = 96 },
	/* SIIT */
	{ .family = AF_INET6, .length = 96, .address = { [8] = 0xff, 0xff } },
	/* NAT64 */
	{ .family = AF_INET6, .length = 96, .address = { 0, 0x64, 0xff, 0x9b } },
	/* 6to4 */
	{ .family = AF_INET6, .length = 16, .address = { 0x20, 0x02 } },
};

bool tb_network_holds(const struct threadbox_address_rule *outer,
		      const struct threadbox_address_rule *inner)
{
	if ((outer->family != AF_UNSPEC && outer->family != inner->family) ||
	    outer->length > inner->length)
		return false;
	for (uint32_t bit = 0; bit < outer->length; bit++)
		if ((outer->ip[bit / 8] ^ inner->ip[bit / 8]) & (0x80 >> bit % 8))
			return false;
	return true;
}

static bool covers_port(const struct threadbox_address_rule *rule, uint16_t port)
{
	if (rule->flags & THREADBOX_ADDRESS_PORT_RANGE)
		return rule->port <= port && port <= rule->last_port;
	return rule->flags & THREADBOX_ADDRESS_ANY_PORT || rule->port == port;
}

static bool is_unspecified(const struct threadbox_address_rule *host)
{
	return !memcmp(host->ip, &in6addr_any, sizeof(host->ip));
}

static bool is_loopback(const struct threadbox_address_rule *host)
{
	return host->family == AF_INET ? host->ip[0] == LOOPBACK_NETWORK :
					 !memcmp(host->ip, &in6addr_loopback, sizeof(host->ip));
}

static bool is_same_host(const struct sockaddr *own, const struct threadbox_address_rule *host)
{
	const struct sockaddr_in6 *six = (const void *)own;
	const struct sockaddr_in *four = (const void *)own;

	if (!own || own->sa_family != host->family)
		return false;
	return host->family == AF_INET ? !memcmp(&four->sin_addr, host->ip, IPV4_BYTES) :
					 !memcmp(&six->sin6_addr, host->ip, sizeof(host->ip));
}

/* A sandbox without net refuses the list of interfaces quietly, and the answer is then no. */
static bool is_own(const struct threadbox_address_rule *host)
{
	struct ifaddrs *all;
	bool found = false;

	if (is_loopback(host) || getifaddrs(&all) < 0)
		return false;
	for (const struct ifaddrs *next = all; next && !found; next = next->ifa_next)
		found = is_same_host(next->ifa_addr, host);
	freeifaddrs(all);
	return found;
}

static int host_length(const struct threadbox_address_rule *rule,
		       const struct threadbox_address_rule *host)
{
	if (rule->flags & THREADBOX_ADDRESS_LOCAL)
		return is_own(host) ? (int)host->length - 1 : -1;
	return tb_network_holds(rule, host) ? (int)rule->length : -1;
}

static int embedded_length(const struct threadbox_address_rule *rule,
			   const struct threadbox_address_rule *address)
{
	struct threadbox_address_rule host = { .family = AF_INET, .length = 8 * IPV4_BYTES };

	for (size_t i = 0; i < TB_COUNT(embeddings); i++) {
		int before = embeddings[i].length, length;

		if (!tb_network_holds(&embeddings[i], address) || is_loopback(address))
			continue;
		memcpy(host.ip, address->ip + before / 8, IPV4_BYTES);
		length = host_length(rule, &host);
		if (length < 0)
			return -1;
		if (rule->flags & THREADBOX_ADDRESS_LOCAL)
			return address->length - 1;
		return before + length;
	}
	return -1;
}

int tb_match_length(const struct threadbox_address_rule *rule,
		    const struct threadbox_address_rule *address)
{
	int length;

	if (rule->family == AF_UNIX || address->family == AF_UNIX) {
		bool same = rule->family == address->family && rule->length == address->length &&
			    !memcmp(rule->address, address->address, rule->length);

		return same ? 8 * (int)rule->length : -1;
	}
	if (!covers_port(rule, address->port))
		return -1;
	length = host_length(rule, address);
	if (rule->kind != THREADBOX_RULE_BLOCK)
		return length;
	/* A connection to the unspecified address leads to this machine. */
	if (is_unspecified(address))
		return length == (int)address->length ? length : (int)address->length - 1;
	return length < 0 ? embedded_length(rule, address) : length;
}
