/* SPDX-License-Identifier: MIT */
/* Finding the files that the baseline names by pattern, as Landlock has no patterns. */
#ifndef THREADBOX_LANDLOCK_CODE_H
#define THREADBOX_LANDLOCK_CODE_H

#include <stdbool.h>

#include "policy/rules.h"

struct tb_file_list {
	char **paths;
	size_t count;
};

/* Returns whether the rule's pattern is a plain name in its directory. */
bool tb_names_one_file(const struct tb_path_rule *rule);
/*
 * Returns the files that match the remaining pattern rules, or fails with NULL. The caller holds
 * the lock.
 */
const struct tb_file_list *tb_find_code(const struct tb_rules *baseline,
					const struct threadbox_state *caller);

#endif
