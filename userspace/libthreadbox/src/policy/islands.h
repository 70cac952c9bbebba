/* SPDX-License-Identifier: MIT */
/* How read rules lie among write rules. A read rule beneath a write rule is an island. */
#ifndef THREADBOX_ISLANDS_H
#define THREADBOX_ISLANDS_H

#include "policy/policy.h"

/* The objects that have a write rule. They are sorted, because a policy may have thousands. */
struct tb_writable {
	struct tb_object *objects;
	size_t count;
};

/* The caller frees @writable->objects. */
int tb_list_writable(const struct tb_rules *rules, struct tb_writable *writable);
/* Returns 1 if @rule is an island, 0 if it is not, and -1 if a shortage hides the answer. */
int tb_is_island(const struct tb_writable *writable, const struct tb_path_rule *rule);
/* Returns an island at or beneath @path, or NULL. It serves messages, so it does not fail. */
const struct tb_path_rule *tb_find_island(const struct tb_rules *rules, const char *path);
/* Works like tb_find_island() for the whole tree, and takes a rule by name for one too. */
const struct tb_path_rule *tb_find_any_island(const struct threadbox_policy *policy);
/* Stores a rule by name of this @kind that can match beneath a write rule, or NULL. */
int tb_find_guarding_name(const struct threadbox_policy *policy, uint32_t kind,
			  const struct tb_path_rule **found);

#endif
