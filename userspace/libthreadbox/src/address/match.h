/* SPDX-License-Identifier: MIT */
/* Matching an address against one rule, as the kernel does. */
#ifndef THREADBOX_MATCH_H
#define THREADBOX_MATCH_H

#include <linux/threadbox.h>
#include <stdbool.h>

#include "common/private.h"

/* Returns whether the IP network @inner, which may be one host, lies within @outer. */
bool tb_network_holds(const struct threadbox_address_rule *outer,
		      const struct threadbox_address_rule *inner);
bool tb_covers_port(const struct threadbox_address_rule *rule, uint16_t port);
/*
 * Returns -1 if @rule does not cover @address, which is one host and port or an abstract name.
 * Otherwise it returns how many bits of @address the rule names: the rule with the most decides.
 */
int tb_match_length(const struct threadbox_address_rule *rule,
		    const struct threadbox_address_rule *address);

#endif
