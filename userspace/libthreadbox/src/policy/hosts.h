/* SPDX-License-Identifier: MIT */
/* Rules on addresses, and the names in them. */
#ifndef THREADBOX_HOSTS_H
#define THREADBOX_HOSTS_H

#include "policy/policy.h"

/*
 * Adds what the address in @source stands for, as rules of that @kind and @access. On failure, part
 * of that may have been added.
 */
int tb_add_address(struct tb_rules *rules, uint32_t kind, uint32_t access,
		   const struct tb_source *source);
/* Reads the system's name servers into @policy, if its block rules have come to need them. */
int tb_find_name_servers(struct threadbox_policy *policy);
/* Returns whether @server, one of the policy's name servers, is reachable despite its blocks. */
bool tb_unblocks(const struct threadbox_policy *policy, const struct tb_address_rule *server);

#endif
