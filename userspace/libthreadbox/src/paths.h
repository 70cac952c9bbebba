/* SPDX-License-Identifier: MIT */
/* Rules on paths. */
#ifndef THREADBOX_PATHS_H
#define THREADBOX_PATHS_H

#include <stdbool.h>
#include <string.h>

#include "rules.h"

/* Both paths are canonical. A directory is within itself. */
static inline bool tb_is_within(const char *path, const char *directory)
{
	size_t length = strcmp(directory, "/") ? strlen(directory) : 0;

	return !strncmp(path, directory, length) && (!path[length] || path[length] == '/');
}

/* Makes @rule's path absolute, notes which object it means, and adds the rule. */
int tb_add_object(struct tb_rules *rules, const struct tb_path_rule *rule);
/* The same for a unix socket, which need not exist yet, or a directory of them. */
int tb_add_socket(struct tb_rules *rules, const struct tb_path_rule *rule);
/* Adds a rule on the last name in @rule's absolute path, whichever file comes to bear it. */
int tb_add_name(struct tb_rules *rules, const struct tb_path_rule *rule);
/* Fails if @rule's path no longer means the object that it did. */
int tb_check_object(const struct tb_path_rule *rule);

#endif
