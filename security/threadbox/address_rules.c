// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the address rules of a policy
 */

#include <linux/once.h>
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/uaccess.h>
#include <linux/unaligned.h>
#include <linux/un.h>
#include <net/ipv6.h>

#include "address_rules.h"
#include "peers.h"
#include "promises.h"

#define PORT_FLAGS	(THREADBOX_ADDRESS_ANY_PORT | THREADBOX_ADDRESS_PORT_RANGE)
/* A rank has an enum tb_match in its low bits, so that BLOCK beats a GRANT of the same weight. */
#define MATCH_BITS	2
#define RANK(weight, match) ((weight) << MATCH_BITS | (match))
#define HOST_BITS	128

static_assert(TB_MATCH_HIDE > TB_MATCH_GRANT && TB_MATCH_HIDE < BIT(MATCH_BITS));

/*
 * A policy has one map for each question that is asked of its rules. Each map for binding
 * directly follows the one for connecting.
 */
enum map {
	CONNECT_IPV4,
	BIND_IPV4,
	CONNECT_IPV6,
	BIND_IPV6,
	CONNECT_UNIX,
	BIND_UNIX,
	/* The IPv4 BLOCK rules, for the IPv6 addresses that embed an IPv4 one. */
	BLOCKED_IPV4,
	/* The remaining maps hold ports alone: those of all IP BLOCK rules, */
	BLOCKED_PORTS,
	/* those of the BLOCK rules on this machine's addresses, */
	BLOCKED_LOCAL_PORTS,
	/* and those of all other IP rules. */
	NAMED_PORTS,
	MAP_COUNT,
};

static const struct tb_host any_host;
static siphash_key_t name_keys[2] __read_mostly;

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

static struct tb_host ipv4_host(const u8 *bytes)
{
	return (struct tb_host) { .high = (u64)get_unaligned_be32(bytes) << 32 };
}

static struct tb_host ipv6_host(const u8 *bytes)
{
	return (struct tb_host) { get_unaligned_be64(bytes), get_unaligned_be64(bytes + 8) };
}

/* A unix socket's name is looked up by a 128-bit hash, whose key nobody can learn. */
static struct tb_host unix_host(const void *name, size_t size)
{
	u8 aligned[UNIX_PATH_MAX] __aligned(8);

	memcpy(aligned, name, size);
	return (struct tb_host) {
		siphash(aligned, size, &name_keys[0]), siphash(aligned, size, &name_keys[1])
	};
}

static bool belongs_in(enum map map, const struct threadbox_address_rule *rule)
{
	bool suits_access = rule->access & (map % 2 ? TB_BIND : TB_CONNECT);
	bool is_block = rule->kind == THREADBOX_RULE_BLOCK;
	bool is_local = rule->flags & THREADBOX_ADDRESS_LOCAL;

	if (rule->family == AF_UNIX)
		return (map == CONNECT_UNIX || map == BIND_UNIX) && suits_access;
	switch (map) {
	case CONNECT_IPV4:
	case BIND_IPV4:
		return suits_access && !is_local && rule->family != AF_INET6;
	case CONNECT_IPV6:
	case BIND_IPV6:
		return suits_access && !is_local && rule->family != AF_INET;
	case BLOCKED_IPV4:
		return is_block && rule->family == AF_INET;
	case BLOCKED_PORTS:
		return is_block;
	case BLOCKED_LOCAL_PORTS:
		return is_local;
	case NAMED_PORTS:
		return !is_block;
	default:
		return false;
	}
}

/* Beside BLOCK rules the longest prefix decides, and beside QUIET rules the first rule does. */
static u32 rank_of(const struct tb_addresses *addresses,
		   const struct threadbox_address_rule *rule, u32 index)
{
	u32 weight = 0;

	if (addresses->blocked)
		weight = rule->flags & THREADBOX_ADDRESS_UNBLOCKED ? HOST_BITS + 1 : rule->length;
	else if (addresses->kinds & BIT(THREADBOX_RULE_QUIET))
		weight = addresses->count - index;
	if (rule->kind == THREADBOX_RULE_BLOCK)
		return RANK(weight, TB_MATCH_HIDE);
	return RANK(weight, rule->kind == THREADBOX_RULE_GRANT ? TB_MATCH_GRANT : TB_MATCH_QUIET);
}

static struct tb_range range_of(enum map map, const struct threadbox_address_rule *rule, u32 rank)
{
	struct tb_range range = { .first_port = rule->port, .last_port = rule->port, .rank = rank };

	if (rule->flags & THREADBOX_ADDRESS_ANY_PORT)
		range.last_port = U16_MAX;
	else if (rule->flags & THREADBOX_ADDRESS_PORT_RANGE)
		range.last_port = rule->last_port;
	if (rule->family == AF_UNIX) {
		range.host = unix_host(rule->address, rule->length);
		range.length = HOST_BITS;
	} else if (map < BLOCKED_PORTS) {
		/* An IPv4 rule's address is followed by zeros. */
		range.host = ipv6_host(rule->ip);
		range.length = rule->length;
	} else {
		range.rank = 1;
	}
	return range;
}

static int take_stock(struct tb_addresses *addresses, const struct threadbox_address_rule *rules)
{
	for (u32 i = 0; i < addresses->count; i++) {
		const struct threadbox_address_rule *rule = &rules[i];
		u32 promise = rule->family == AF_UNIX ? TB_UNIX : TB_NET;

		if (!is_valid(rule))
			return -EINVAL;
		addresses->kinds |= BIT(rule->kind);
		if (rule->kind == THREADBOX_RULE_GRANT)
			addresses->promises |= promise;
		if (rule->kind == THREADBOX_RULE_BLOCK)
			addresses->blocked |= promise;
		else if (promise == TB_NET)
			addresses->ip_access |= rule->access;
	}
	return 0;
}

static int build_maps(struct tb_addresses *addresses, const void __user *user,
		      struct tb_arena *arena, struct tb_arena *scratch)
{
	size_t size = array_size(addresses->count, sizeof(struct threadbox_address_rule));
	struct threadbox_address_rule *rules = tb_arena_alloc(scratch, size);
	struct tb_range *ranges = tb_arena_alloc(scratch, addresses->count * sizeof(*ranges));
	int err = PTR_ERR_OR_ZERO(rules) ?: PTR_ERR_OR_ZERO(ranges);

	if (err)
		return err;
	if (copy_from_user(rules, user, size))
		return -EFAULT;
	err = take_stock(addresses, rules);
	for (enum map map = 0; !err && map < MAP_COUNT; map++) {
		u32 count = 0;

		for (u32 i = 0; i < addresses->count; i++)
			if (belongs_in(map, &rules[i]))
				ranges[count++] =
					range_of(map, &rules[i], rank_of(addresses, &rules[i], i));
		err = tb_map_build(&addresses->maps[map], ranges, count, arena);
	}
	return err;
}

/**
 * tb_addresses_compile() - check and index the address rules that user space gives
 * @addresses: All zeros. It must not be searched if this fails.
 * @attr: Points to the rules.
 * @arena: Holds the memory of @addresses.
 *
 * Context: May sleep.
 * Return: 0, or a negative errno.
 */
int tb_addresses_compile(struct tb_addresses *addresses, const struct threadbox_policy_attr *attr,
			 struct tb_arena *arena)
{
	struct tb_arena scratch = {};
	int err;

	if (!attr->address_count)
		return 0;
	get_random_sleepable_once(name_keys, sizeof(name_keys));
	addresses->maps = tb_arena_alloc(arena, MAP_COUNT * sizeof(*addresses->maps));
	if (IS_ERR(addresses->maps))
		return PTR_ERR(addresses->maps);
	addresses->count = attr->address_count;
	err = build_maps(addresses, u64_to_user_ptr(attr->addresses), arena, &scratch);
	tb_arena_free(&scratch);
	return err;
}

/**
 * tb_addresses_equal() - compare the address rules of two policies
 * @a: Those of one policy.
 * @b: Those of the other.
 *
 * Return: true if they are the same rules; false if any answer would differ.
 */
bool tb_addresses_equal(const struct tb_addresses *a, const struct tb_addresses *b)
{
	if (a->count != b->count || a->promises != b->promises || a->blocked != b->blocked)
		return false;
	for (enum map map = 0; a->count && map < MAP_COUNT; map++)
		if (!tb_maps_equal(&a->maps[map], &b->maps[map]))
			return false;
	return true;
}

static u32 unix_rank(const struct tb_address_map *map, const struct sockaddr_un *address,
		     int length)
{
	size_t size = min_t(size_t, length - offsetof(struct sockaddr_un, sun_path), UNIX_PATH_MAX);

	if (size && address->sun_path[0])
		size = strnlen(address->sun_path, size);
	return map->prefix_count ? tb_map_rank(map, unix_host(address->sun_path, size), 0) : 0;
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

/* Returns the rank of the BLOCK rules that cover a host without having its prefix, or 0. */
static u32 indirect_rank(const struct tb_address_map *maps, const u8 *host, size_t size, u16 port,
			 const struct sock *sk)
{
	u32 nearly_whole = RANK(size * BITS_PER_BYTE - 1, TB_MATCH_HIDE), rank = 0;
	bool is_ipv6 = size == sizeof(struct in6_addr);
	const u8 *ipv4 = is_ipv6 ? embedded_ipv4(host) : host;

	/* The unspecified address leads to whichever local address the socket is bound to. */
	if (!memchr_inv(host, 0, size))
		return tb_map_rank(&maps[BLOCKED_PORTS], any_host, port) ? nearly_whole : 0;
	if (is_ipv6 && ipv4)
		rank = tb_map_rank(&maps[BLOCKED_IPV4], ipv4_host(ipv4), port);
	if (rank)
		rank += RANK((ipv4 - host) * BITS_PER_BYTE, 0);
	if (tb_map_rank(&maps[BLOCKED_LOCAL_PORTS], any_host, port) &&
	    ((is_ipv6 && tb_is_own_ipv6(sk, (const struct in6_addr *)host)) ||
	     (ipv4 && tb_is_own_ipv4(sk, ipv4))))
		return max(rank, nearly_whole);
	return rank;
}

static u32 ip_rank(const struct tb_addresses *addresses, bool binds,
		   const struct sockaddr *address, const struct sock *sk)
{
	const struct sockaddr_in6 *v6 = (const void *)address;
	const struct sockaddr_in *v4 = (const void *)address;
	const struct tb_address_map *maps = addresses->maps;
	bool is_ipv6 = address->sa_family == AF_INET6;
	const u8 *host = is_ipv6 ? v6->sin6_addr.s6_addr : (const u8 *)&v4->sin_addr;
	size_t size = is_ipv6 ? sizeof(v6->sin6_addr) : sizeof(v4->sin_addr);
	/* Both families keep the port in the same place. */
	u16 port = ntohs(v4->sin_port);
	u32 rank = is_ipv6 ? tb_map_rank(&maps[CONNECT_IPV6 + binds], ipv6_host(host), port) :
			     tb_map_rank(&maps[CONNECT_IPV4 + binds], ipv4_host(host), port);

	if (binds || !(addresses->blocked & TB_NET))
		return rank;
	return max(rank, indirect_rank(maps, host, size, port, sk));
}

/**
 * tb_addresses_match() - find what the rules say of an address, in any context
 * @addresses: The rules.
 * @access: TB_CONNECT or TB_BIND.
 * @address: A whole AF_UNIX, AF_INET or AF_INET6 address, and not an IPv4-mapped one.
 * @length: The size of @address.
 * @sk: The socket, whose namespace says which addresses are this machine's.
 *
 * Return: The answer of the rule that decides, or TB_MATCH_NONE.
 */
enum tb_match tb_addresses_match(const struct tb_addresses *addresses, u32 access,
				 const struct sockaddr *address, int length, const struct sock *sk)
{
	bool binds = access == TB_BIND;
	u32 rank;

	if (!addresses->count)
		return TB_MATCH_NONE;
	if (address->sa_family == AF_UNIX)
		rank = unix_rank(&addresses->maps[CONNECT_UNIX + binds], (const void *)address,
				 length);
	else
		rank = ip_rank(addresses, binds, address, sk);
	return rank % BIT(MATCH_BITS);
}

/**
 * tb_addresses_name_port() - ask about a port, whatever its host
 * @addresses: The rules.
 * @port: In host order. 0 stands for any port.
 *
 * Return: true if an IP rule other than BLOCK is for that port.
 */
bool tb_addresses_name_port(const struct tb_addresses *addresses, u16 port)
{
	return addresses->ip_access &&
	       (!port || tb_map_rank(&addresses->maps[NAMED_PORTS], any_host, port));
}
