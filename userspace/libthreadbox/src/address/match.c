// SPDX-License-Identifier: MIT
/* Matching an address against one rule, as the kernel does. */

#include <errno.h>
#include <linux/rtnetlink.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#include "address/match.h"
#include "common/error.h"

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

bool tb_covers_port(const struct threadbox_address_rule *rule, uint16_t port)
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

/*
 * This asks for the route to @host, because the supervisor may not allocate as getifaddrs() does. A
 * sandbox without net refuses the question quietly, and the answer is then no.
 */
static bool is_own(const struct threadbox_address_rule *host)
{
	size_t size = host->family == AF_INET ? IPV4_BYTES : sizeof(host->ip);
	struct {
		struct nlmsghdr header;
		struct rtmsg route;
		struct rtattr destination;
		uint8_t ip[sizeof(host->ip)];
	} message = {
		{ NLMSG_LENGTH(sizeof(struct rtmsg)) + RTA_LENGTH(size), RTM_GETROUTE,
		  NLM_F_REQUEST, 0, 0 },
		{ .rtm_family = host->family, .rtm_dst_len = 8 * size },
		{ RTA_LENGTH(size), RTA_DST },
		{ 0 },
	};
	bool is_answered;
	int fd;

	if (is_loopback(host))
		return false;
	fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	if (fd < 0)
		return tb_is_shortage(errno);
	memcpy(message.ip, host->ip, size);
	is_answered = write(fd, &message, message.header.nlmsg_len) > 0 &&
		      read(fd, &message, sizeof(message)) > 0;
	close(fd);
	return !is_answered ||
	       (message.header.nlmsg_type == RTM_NEWROUTE && message.route.rtm_type == RTN_LOCAL);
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
	if (!tb_covers_port(rule, address->port))
		return -1;
	length = host_length(rule, address);
	if (rule->kind != THREADBOX_RULE_BLOCK)
		return length;
	/* A connection to the unspecified address leads to this machine. */
	if (is_unspecified(address))
		return length == (int)address->length ? length : (int)address->length - 1;
	return length < 0 ? embedded_length(rule, address) : length;
}
