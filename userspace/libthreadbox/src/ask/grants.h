/* SPDX-License-Identifier: MIT */
/* Which rule decides on a path or an address. */
#ifndef THREADBOX_GRANTS_H
#define THREADBOX_GRANTS_H

#include "common/pattern.h"
#include "policy/policy.h"

/* The block rule that refuses a use. */
struct tb_block {
	/* This is the rule as its author wrote it, or NULL if no rule refuses. */
	const char *value;
	/* No connect rule can be narrower than it, so none can make an exception. */
	bool is_final;
};

/* These two leave the block rules aside. @text is a numeric address and port, or unix:@NAME. */
bool tb_grants_path(const struct tb_rules *rules, uint32_t access, const char *path);
bool tb_grants_address(const struct threadbox_policy *policy, uint32_t access, const char *text);

struct tb_block tb_find_path_block(const struct tb_rules *rules, const char *path);
struct tb_block tb_find_address_block(const struct threadbox_policy *policy, const char *text);
/* Returns the first IP block rule, as any of them takes the other protocols away from net. */
struct tb_block tb_find_protocol_block(const struct tb_rules *rules);

/* These two work like those for an address's text, and allocate no memory. */
bool tb_grants_host(const struct threadbox_policy *policy, uint32_t access,
		    const struct threadbox_address_rule *address);
struct tb_block tb_find_host_block(const struct threadbox_policy *policy,
				   const struct threadbox_address_rule *address);
/*
 * Returns the read, write or hide rule nearest above @path, which is the one that decides. If one
 * path has both, write wins over read. A rule by name counts from the name that it matches, and
 * loses a tie with a rule on that very file.
 */
const struct tb_path_rule *tb_nearest_rule(const struct threadbox_policy *policy, const char *path);
/* This leaves the rules by name aside. */
const struct tb_path_rule *tb_nearest_object_rule(const struct tb_rules *rules, const char *path);
/* The length in the result counts from the start of the canonical @path. */
struct tb_fit tb_fit_name_rule(const struct tb_path_rule *rule, const char *path);

#endif
