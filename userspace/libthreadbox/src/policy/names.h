/* SPDX-License-Identifier: MIT */
/*
 * Rules on paths that need not exist. A hide or read rule of that sort is a rule by name: its path
 * is the last directory that does exist, and its pattern is the rest.
 */
#ifndef THREADBOX_NAMES_H
#define THREADBOX_NAMES_H

#include <limits.h>

#include "policy/policy.h"

/* The whole text of a rule by name always fits in this many bytes. */
#define TB_NAME_RULE_SIZE (2 * PATH_MAX)

/* Adds a read, write, execute or hide rule: on its object, by name, or not at all. */
int tb_add_path_rule(struct threadbox_policy *policy, const struct tb_path_rule *rule);
/* Returns @text. */
char *tb_spell_name_rule(const struct tb_path_rule *rule, char text[TB_NAME_RULE_SIZE]);
/* Finds the directory of each rule by name again, as new mounts may have changed it. */
int tb_refresh_names(struct threadbox_policy *policy);

/* This is a read rule that ignore_missing passes over, unless a write rule comes above it. */
static inline bool tb_is_idle(const struct tb_path_rule *rule)
{
	return rule->flags & THREADBOX_PATH_OPTIONAL;
}

#endif
