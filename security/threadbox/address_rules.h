/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the address rules of a policy
 */
#ifndef _SECURITY_THREADBOX_ADDRESS_RULES_H
#define _SECURITY_THREADBOX_ADDRESS_RULES_H

#include <linux/socket.h>

#include "address_map.h"
#include "path_walk.h"

struct sock;

/**
 * struct tb_addresses - rules on socket addresses
 * @maps: Indexes of the rules, or NULL if there are none.
 * @count: How many rules user space gave.
 * @kinds: A bit for each THREADBOX_RULE_* that it has.
 * @promises: The promises, of net and unix, that some GRANT rule stands for.
 * @blocked: The promises that some BLOCK rule narrows.
 * @ip_access: Every access that some IP rule other than BLOCK names.
 */
struct tb_addresses {
	struct tb_address_map *maps;
	u32 count;
	u32 kinds;
	u32 promises;
	u32 blocked;
	u32 ip_access;
};

int tb_addresses_compile(struct tb_addresses *addresses, const struct threadbox_policy_attr *attr,
			 struct tb_arena *arena);
bool tb_addresses_equal(const struct tb_addresses *a, const struct tb_addresses *b);
enum tb_match tb_addresses_match(const struct tb_addresses *addresses, u32 access,
				 const struct sockaddr *address, int length, const struct sock *sk);
bool tb_addresses_name_port(const struct tb_addresses *addresses, u16 port);

#endif /* _SECURITY_THREADBOX_ADDRESS_RULES_H */
