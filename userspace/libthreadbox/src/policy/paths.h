/* SPDX-License-Identifier: MIT */
/* Rules on paths. */
#ifndef THREADBOX_PATHS_H
#define THREADBOX_PATHS_H

#include <limits.h>

#include "policy/rules.h"

/* Fails, and says what to do about a path whose look-up gave @error. */
int tb_fail_to_reach(const char *path, int error);
/* Makes @rule's path absolute, notes which object it means, and adds the rule. */
int tb_add_object(struct tb_rules *rules, const struct tb_path_rule *rule);
/*
 * Works like tb_add_object() for a unix socket, which need not exist yet, or a directory of
 * sockets.
 */
int tb_add_socket(struct tb_rules *rules, const struct tb_path_rule *rule);
/*
 * Adds a rule on the last name in @rule's absolute path. It applies to whichever file has that
 * name, now or later.
 */
int tb_add_name(struct tb_rules *rules, const struct tb_path_rule *rule);
/* Stores the name that tb_add_name() made @rule's pattern from. */
void tb_rule_name(const struct tb_path_rule *rule, char name[NAME_MAX + 1]);
/* Fails if @rule's path no longer means the object that it did. */
int tb_check_object(const struct tb_path_rule *rule);

#endif
