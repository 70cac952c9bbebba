// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the address rules of a policy
 */

#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/un.h>
#include <net/ipv6.h>

#include "address_rules.h"
#include "peers.h"
#include "promises.h"

#define PORT_FLAGS	(THREADBOX_ADDRESS_ANY_PORT | THREADBOX_ADDRESS_PORT_RANGE)
#define NO_MATCH	(-1)

static bool has_valid_ports(const struct threadbox_address_rule *rule)
{
	switch (rule->flags & PORT_FLAGS) {
	case 0:
		return !rule->last_port;
	case THREADBOX_ADDRESS_ANY_PORT:
		return !rule->port && !rule->last_port;
	case THREADBOX_ADDRESS_PORT_RANGE:
		return rule->port && rule->port <= rule->last_port;
	default:
		return false;
	}
}

static bool is_valid_ip(const struct threadbox_address_rule *rule, size_t bytes)
{
	size_t end = sizeof(rule->ip) + sizeof(rule->last_port);

	return rule->length <= bytes * BITS_PER_BYTE && has_valid_ports(rule) &&
	       !memchr_inv(rule->ip + bytes, 0, sizeof(rule->ip) - bytes) &&
	       !memchr_inv(rule->address + end, 0, sizeof(rule->address) - end);
}

static bool is_valid_unix(const struct threadbox_address_rule *rule)
{
	/* A path is only a spelling, which is enough to refuse quietly but not to decide. */
	return rule->length && rule->length <= UNIX_PATH_MAX && !rule->port && !rule->flags &&
	       !memchr_inv(rule->address + rule->length, 0, sizeof(rule->address) - rule->length) &&
	       (!rule->address[0] || rule->kind == THREADBOX_RULE_QUIET);
}

static bool suits_its_kind(const struct threadbox_address_rule *rule)
{
	u32 flags = rule->flags & ~PORT_FLAGS;

	switch (rule->kind) {
	case THREADBOX_RULE_GRANT:
		return !(flags & ~THREADBOX_ADDRESS_UNBLOCKED);
	case THREADBOX_RULE_QUIET:
		return !flags;
	case THREADBOX_RULE_BLOCK:
		return rule->access == TB_CONNECT &&
		       (!flags || (flags == THREADBOX_ADDRESS_LOCAL && rule->family == AF_UNSPEC));
	default:
		return false;
	}
}

static bool is_valid(const struct threadbox_address_rule *rule)
{
	if (!suits_its_kind(rule) || !rule->access || rule->access & ~(TB_CONNECT | TB_BIND))
		return false;
	switch (rule->family) {
	case AF_UNSPEC:
		return is_valid_ip(rule, 0);
	case AF_INET:
		return is_valid_ip(rule, sizeof(struct in_addr));
	case AF_INET6:
		return is_valid_ip(rule, sizeof(struct in6_addr));
	case AF_UNIX:
		return is_valid_unix(rule);
	default:
		return false;
	}
}

/* The caller frees @addresses, whether or not this succeeds. */
int tb_addresses_compile(struct tb_addresses *addresses, const struct threadbox_policy_attr *attr)
{
	size_t size = array_size(attr->address_count, sizeof(*addresses->rules));

	if (!size)
		return 0;
	addresses->rules = kvmalloc(size, GFP_KERNEL_ACCOUNT);
	if (!addresses->rules)
		return -ENOMEM;
	if (copy_from_user(addresses->rules, u64_to_user_ptr(attr->addresses), size))
		return -EFAULT;
	addresses->count = attr->address_count;
	for (u32 i = 0; i < addresses->count; i++) {
		const struct threadbox_address_rule *rule = &addresses->rules[i];
		u32 promise = rule->family == AF_UNIX ? TB_UNIX : TB_NET;

		if (!is_valid(rule))
			return -EINVAL;
		addresses->kinds |= BIT(rule->kind);
		if (rule->kind == THREADBOX_RULE_GRANT)
			addresses->promises |= promise;
		if (rule->kind == THREADBOX_RULE_BLOCK)
			addresses->blocked |= promise;
	}
	return 0;
}

void tb_addresses_free(struct tb_addresses *addresses)
{
	kvfree(addresses->rules);
}

bool tb_addresses_equal(const struct tb_addresses *a, const struct tb_addresses *b)
{
	return a->count == b->count &&
	       (!a->count || !memcmp(a->rules, b->rules, a->count * sizeof(*a->rules)));
}

static bool has_prefix(const u8 *address, const struct threadbox_address_rule *rule)
{
	u32 bytes = rule->length / BITS_PER_BYTE, bits = rule->length % BITS_PER_BYTE;

	return !memcmp(address, rule->address, bytes) &&
	       (!bits || !((address[bytes] ^ rule->address[bytes]) >> (BITS_PER_BYTE - bits)));
}

static bool matches_unix(const struct threadbox_address_rule *rule,
			 const struct sockaddr_un *address, int length)
{
	size_t size = min_t(size_t, length - offsetof(struct sockaddr_un, sun_path), UNIX_PATH_MAX);

	if (size && address->sun_path[0])
		size = strnlen(address->sun_path, size);
	return rule->family == AF_UNIX && rule->length == size &&
	       !memcmp(address->sun_path, rule->address, size);
}

static bool covers_port(const struct threadbox_address_rule *rule, u16 port)
{
	return rule->flags & THREADBOX_ADDRESS_ANY_PORT || port == rule->port ||
	       (port > rule->port && port <= rule->last_port);
}

/* Returns the IPv4 address inside @host that a translator or tunnel would deliver to, or NULL. */
static const u8 *embedded_ipv4(const u8 *host)
{
	static const struct {
		u8 prefix[12];
		u8 size;
	} forms[] = {
		{ { 0x00, 0x64, 0xff, 0x9b }, 12 },	/* NAT64 */
		{ { 0x20, 0x02 }, 2 },			/* 6to4 */
		{ { [8] = 0xff, 0xff }, 12 },		/* SIIT */
		{ {}, 12 },				/* IPv4-compatible */
	};

	if (ipv6_addr_loopback((const struct in6_addr *)host))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		if (!memcmp(host, forms[i].prefix, forms[i].size))
			return host + forms[i].size;
	return NULL;
}

/**
 * struct host - the host of an IPv4 or IPv6 address
 * @family: AF_INET or AF_INET6.
 * @bytes: In network order.
 * @size: Of @bytes.
 * @ipv4: @bytes, or the IPv4 address that they embed, or NULL. Only BLOCK rules use it.
 */
struct host {
	u16 family;
	const u8 *bytes;
	size_t size;
	const u8 *ipv4;
};

static struct host host_of(const struct sockaddr *address, bool has_blocks)
{
	const u8 *v6 = ((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr;
	const u8 *v4 = (const u8 *)&((const struct sockaddr_in *)address)->sin_addr;

	if (address->sa_family != AF_INET6)
		return (struct host) { AF_INET, v4, sizeof(struct in_addr), v4 };
	return (struct host) {
		AF_INET6, v6, sizeof(struct in6_addr), has_blocks ? embedded_ipv4(v6) : NULL
	};
}

static bool is_local(const struct host *host, const struct sock *sk)
{
	if (host->family == AF_INET6 && tb_is_own_ipv6(sk, (const struct in6_addr *)host->bytes))
		return true;
	return host->ipv4 && tb_is_own_ipv4(sk, host->ipv4);
}

static int block_rank(const struct threadbox_address_rule *rule, const struct host *host,
		      const struct sock *sk)
{
	int nearly_whole = host->size * BITS_PER_BYTE - 1;

	/* The unspecified address leads to whichever local address the socket is bound to. */
	if (!memchr_inv(host->bytes, 0, host->size))
		return nearly_whole;
	if (rule->flags & THREADBOX_ADDRESS_LOCAL)
		return is_local(host, sk) ? nearly_whole : NO_MATCH;
	if (rule->family == AF_INET && host->ipv4 && has_prefix(host->ipv4, rule))
		return (host->ipv4 - host->bytes) * BITS_PER_BYTE + rule->length;
	return NO_MATCH;
}

/* Returns the length of the prefix by which @rule matches, or NO_MATCH. */
static int ip_rank(const struct threadbox_address_rule *rule, const struct host *host, u16 port,
		   const struct sock *sk)
{
	int rank = NO_MATCH;

	if (rule->family == AF_UNIX || !covers_port(rule, port))
		return NO_MATCH;
	if ((rule->family == AF_UNSPEC || rule->family == host->family) &&
	    !(rule->flags & THREADBOX_ADDRESS_LOCAL) && has_prefix(host->bytes, rule))
		rank = rule->flags & THREADBOX_ADDRESS_UNBLOCKED ? INT_MAX : rule->length;
	return rule->kind == THREADBOX_RULE_BLOCK ? max(rank, block_rank(rule, host, sk)) : rank;
}

/* @address is a whole AF_UNIX, AF_INET or AF_INET6 address, and not an IPv4-mapped one. */
enum tb_match tb_addresses_match(const struct tb_addresses *addresses, u32 access,
				 const struct sockaddr *address, int length, const struct sock *sk)
{
	bool is_unix = address->sa_family == AF_UNIX;
	struct host host = host_of(address, addresses->blocked);
	/* Both families keep the port in the same place. */
	u16 port = is_unix ? 0 : ntohs(((const struct sockaddr_in *)address)->sin_port);
	int granted = NO_MATCH, blocked = NO_MATCH;

	for (u32 i = 0; i < addresses->count; i++) {
		const struct threadbox_address_rule *rule = &addresses->rules[i];
		int rank;

		if (!(rule->access & access))
			continue;
		if (is_unix)
			rank = matches_unix(rule, (const void *)address, length) ? 0 : NO_MATCH;
		else
			rank = ip_rank(rule, &host, port, sk);
		if (rank == NO_MATCH)
			continue;
		if (!addresses->blocked)
			return rule->kind == THREADBOX_RULE_GRANT ? TB_MATCH_GRANT : TB_MATCH_QUIET;
		if (rule->kind == THREADBOX_RULE_BLOCK)
			blocked = max(blocked, rank);
		else
			granted = max(granted, rank);
	}
	if (granted > blocked)
		return TB_MATCH_GRANT;
	return blocked == NO_MATCH ? TB_MATCH_NONE : TB_MATCH_HIDE;
}

/* Whether a rule with some of @access is for @port, whatever its host. 0 stands for any port. */
bool tb_addresses_name_port(const struct tb_addresses *addresses, u32 access, u16 port)
{
	for (u32 i = 0; i < addresses->count; i++) {
		const struct threadbox_address_rule *rule = &addresses->rules[i];

		if (rule->access & access && rule->family != AF_UNIX &&
		    rule->kind != THREADBOX_RULE_BLOCK && (!port || covers_port(rule, port)))
			return true;
	}
	return false;
}
