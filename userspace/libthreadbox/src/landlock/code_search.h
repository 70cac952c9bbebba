/* SPDX-License-Identifier: MIT */
/* Finding the files that rules name by pattern or by mode, as Landlock has neither. */
#ifndef THREADBOX_LANDLOCK_CODE_H
#define THREADBOX_LANDLOCK_CODE_H

#include <stdbool.h>

#include "policy/rules.h"

struct tb_file_list {
	char **paths;
	size_t count;
};

/* Adds "@directory/@name", and returns 0 or an errno. */
int tb_file_list_add(struct tb_file_list *list, const char *directory, const char *name);
void tb_file_list_clear(struct tb_file_list *list);

/*
 * Stores the executable files and the directories beneath @directory, as far as a bounded search
 * finds them. The caller clears both lists even if this fails.
 */
int tb_find_programs(const char *directory, struct tb_file_list *programs,
		     struct tb_file_list *directories);
/* Returns whether the rule's pattern is a plain name in its directory. */
bool tb_names_one_file(const struct tb_path_rule *rule);
/*
 * Returns the files that match the remaining pattern rules, or fails with NULL. The caller holds
 * the lock.
 */
const struct tb_file_list *tb_find_code(const struct tb_rules *baseline,
					const struct threadbox_state *caller);

#endif
