// SPDX-License-Identifier: MIT
/* What the word "private" stands for in a block rule. */

#include <sys/socket.h>

#include "address/address.h"
#include "address/match.h"
#include "address/private.h"

struct network {
	const char *ip;
	uint32_t length;
};

/*
 * These are the ranges that IANA's special-purpose registries mark as not globally reachable, with
 * multicast and site-local added. The IPv6 prefixes that embed an IPv4 address at a fixed place are
 * absent, because the kernel matches them against the IPv4 rules.
 */
static const struct network ranges[] = {
	{ "0.0.0.0", 8 },	/* this network */
	{ "10.0.0.0", 8 },	/* private use */
	{ "100.64.0.0", 10 },	/* shared address space */
	{ "127.0.0.0", 8 },	/* loopback */
	{ "169.254.0.0", 16 },	/* link-local */
	{ "172.16.0.0", 12 },	/* private use */
	{ "192.0.0.0", 24 },	/* IETF protocol assignments */
	{ "192.0.2.0", 24 },	/* documentation */
	{ "192.88.99.2", 32 },	/* 6a44 relay */
	{ "192.168.0.0", 16 },	/* private use */
	{ "198.18.0.0", 15 },	/* benchmarking */
	{ "198.51.100.0", 24 },	/* documentation */
	{ "203.0.113.0", 24 },	/* documentation */
	{ "224.0.0.0", 4 },	/* multicast */
	{ "240.0.0.0", 4 },	/* reserved, and limited broadcast */
	/* One rule covers both :: and ::1, so that a connect rule on ::1 is longer and wins. */
	{ "::", 127 },
	{ "64:ff9b:1::", 48 },	/* local-use IPv4 translation */
	{ "100::", 64 },	/* discard-only */
	{ "100:0:0:1::", 64 },	/* dummy prefix */
	{ "2001::", 23 },	/* IETF protocol assignments, with Teredo */
	{ "2001:db8::", 32 },	/* documentation */
	{ "3fff::", 20 },	/* documentation */
	{ "5f00::", 16 },	/* segment routing */
	{ "fc00::", 7 },	/* unique local */
	{ "fe80::", 10 },	/* link-local */
	{ "fec0::", 10 },	/* site-local */
	{ "ff00::", 8 },	/* multicast */
};

/* These lie within the ranges above, but the registries mark them as globally reachable. */
static const struct network holes[] = {
	{ "192.0.0.9", 32 },	/* PCP anycast */
	{ "192.0.0.10", 32 },	/* TURN anycast */
	{ "2001:1::1", 128 },	/* PCP anycast */
	{ "2001:1::2", 128 },	/* TURN anycast */
	{ "2001:1::3", 128 },	/* DNS-SD registration anycast */
	{ "2001:3::", 32 },	/* AMT */
	{ "2001:4:112::", 48 },	/* AS112 */
	{ "2001:20::", 28 },	/* ORCHIDv2 */
	{ "2001:30::", 28 },	/* drone remote ID */
};

struct walk {
	struct threadbox_address_rule holes[TB_COUNT(holes)];
	tb_network_visitor *visit;
	void *context;
};

static struct threadbox_address_rule as_rule(const struct network *network)
{
	struct threadbox_address_rule rule = { .flags = THREADBOX_ADDRESS_ANY_PORT };

	tb_parse_ip(network->ip, &rule);
	rule.length = network->length;
	return rule;
}

/*
 * Halves @range until no part has a hole in it. A grant on each hole would take fewer rules, but it
 * would open the hole to a policy that has no net.
 */
static int visit_around_holes(const struct walk *walk, struct threadbox_address_rule range)
{
	for (size_t i = 0; i < TB_COUNT(holes); i++) {
		uint32_t bit = range.length;

		if (!tb_network_holds(&range, &walk->holes[i]))
			continue;
		if (range.length == walk->holes[i].length)
			return 0;
		range.length++;
		if (visit_around_holes(walk, range) < 0)
			return -1;
		range.ip[bit / 8] |= 0x80 >> bit % 8;
		return visit_around_holes(walk, range);
	}
	return walk->visit(&range, walk->context);
}

int tb_visit_private(tb_network_visitor *visit, void *context)
{
	const struct threadbox_address_rule own = {
		.flags = THREADBOX_ADDRESS_ANY_PORT | THREADBOX_ADDRESS_LOCAL,
		.family = AF_UNSPEC,
	};
	struct walk walk = { .visit = visit, .context = context };

	for (size_t i = 0; i < TB_COUNT(holes); i++)
		walk.holes[i] = as_rule(&holes[i]);
	for (size_t i = 0; i < TB_COUNT(ranges); i++)
		if (visit_around_holes(&walk, as_rule(&ranges[i])) < 0)
			return -1;
	return visit(&own, context);
}
