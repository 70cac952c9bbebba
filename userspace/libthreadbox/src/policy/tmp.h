/* SPDX-License-Identifier: MIT */
/* The tmp option, which is a path rule on the temporary directory. */
#ifndef THREADBOX_TMP_H
#define THREADBOX_TMP_H

#include "policy/rules.h"

#define TB_SYSTEM_TMP "/tmp"
/* Unless TMPDIR is set, SQLite makes its temporary files here rather than in TB_SYSTEM_TMP. */
#define TB_SECOND_TMP "/var/tmp"

static inline bool tb_is_tmp_rule(const struct tb_path_rule *rule)
{
	return rule->flags & THREADBOX_PATH_SCRATCH;
}

/* Returns the rule that the tmp option added, or NULL. */
const struct tb_path_rule *tb_find_tmp_rule(const struct tb_rules *rules);
/* Puts a rule on @directory, or on $TMPDIR or /tmp if that is NULL, in place of any earlier one. */
int tb_set_tmp_rule(struct tb_rules *rules, const char *directory, const struct tb_source *source);
void tb_remove_tmp_rule(struct tb_rules *rules);
/* If the tmp option names /tmp, this adds the same rule on /var/tmp. Only compiling uses it. */
int tb_add_second_tmp_rule(struct tb_rules *rules);
/*
 * Returns whether the canonical @path is an entry of a directory that tmp=@directory covers. NULL
 * stands for "true".
 */
bool tb_is_in_tmp(const char *path, const char *directory);

#endif
