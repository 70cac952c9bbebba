// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the address rules of a policy
 */

#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/un.h>
#include <net/ipv6.h>

#include "address_rules.h"
#include "promises.h"

static bool uses_only(const struct threadbox_address_rule *rule, size_t bytes)
{
	return !memchr_inv(rule->address + bytes, 0, sizeof(rule->address) - bytes);
}

static bool is_valid(const struct threadbox_address_rule *rule)
{
	if ((rule->kind != THREADBOX_RULE_GRANT && rule->kind != THREADBOX_RULE_QUIET) ||
	    !rule->access || rule->access & ~(TB_CONNECT | TB_BIND) ||
	    rule->flags & ~THREADBOX_ADDRESS_ANY_PORT || (rule->flags && rule->port))
		return false;
	switch (rule->family) {
	case AF_UNSPEC:
		return !rule->length && uses_only(rule, 0);
	case AF_INET:
		return rule->length <= 32 && uses_only(rule, sizeof(struct in_addr));
	case AF_INET6:
		return rule->length <= 128 && uses_only(rule, sizeof(struct in6_addr));
	case AF_UNIX:
		/* A path is only a spelling, which is enough to refuse but not to grant. */
		return rule->length && rule->length <= UNIX_PATH_MAX && !rule->port &&
		       !rule->flags && uses_only(rule, rule->length) &&
		       (!rule->address[0] || rule->kind == THREADBOX_RULE_QUIET);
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

		if (!is_valid(rule))
			return -EINVAL;
		addresses->kinds |= BIT(rule->kind);
		if (rule->kind == THREADBOX_RULE_GRANT)
			addresses->promises |= rule->family == AF_UNIX ? TB_UNIX : TB_NET;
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

static bool matches(const struct threadbox_address_rule *rule, const struct sockaddr *address,
		    int length)
{
	const struct sockaddr_in6 *v6 = (const void *)address;
	const struct sockaddr_in *v4 = (const void *)address;
	const void *host;

	if (address->sa_family == AF_UNIX)
		return matches_unix(rule, (const void *)address, length);
	if (rule->family != AF_UNSPEC && rule->family != address->sa_family)
		return false;
	host = address->sa_family == AF_INET ? (const void *)&v4->sin_addr : &v6->sin6_addr;
	/* Both families keep the port in the same place. */
	return (rule->flags & THREADBOX_ADDRESS_ANY_PORT || rule->port == ntohs(v4->sin_port)) &&
	       has_prefix(host, rule);
}

/* @address is a whole AF_UNIX, AF_INET or AF_INET6 address, and not an IPv4-mapped one. */
enum tb_match tb_addresses_match(const struct tb_addresses *addresses, u32 access,
				 const struct sockaddr *address, int length)
{
	for (u32 i = 0; i < addresses->count; i++) {
		const struct threadbox_address_rule *rule = &addresses->rules[i];

		if (rule->access & access && matches(rule, address, length))
			return rule->kind == THREADBOX_RULE_GRANT ? TB_MATCH_GRANT : TB_MATCH_QUIET;
	}
	return TB_MATCH_NONE;
}

/* Whether a rule with some of @access is for @port, whatever its host. 0 stands for any port. */
bool tb_addresses_name_port(const struct tb_addresses *addresses, u32 access, u16 port)
{
	for (u32 i = 0; i < addresses->count; i++) {
		const struct threadbox_address_rule *rule = &addresses->rules[i];

		if (rule->access & access && rule->family != AF_UNIX &&
		    (!port || rule->flags & THREADBOX_ADDRESS_ANY_PORT || rule->port == port))
			return true;
	}
	return false;
}
