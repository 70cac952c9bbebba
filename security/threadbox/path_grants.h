/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the GRANT, QUIET, BLOCK and TAINT rules on one file or directory
 */
#ifndef _SECURITY_THREADBOX_PATH_GRANTS_H
#define _SECURITY_THREADBOX_PATH_GRANTS_H

#include "globs.h"
#include "path_walk.h"

/**
 * struct tb_grant - one rule; the fields that are not described are as user space gave them
 * @next: The one before it in its list.
 * @order: Its index among the rules of its policy.
 * @flags: See &struct threadbox_path_rule.
 * @access: Likewise, but TB_TAINT for a TAINT rule.
 * @when: Likewise.
 * @error: Likewise.
 * @blocks: It is a BLOCK rule.
 * @glob: Its place in the set of globs, if it has a pattern.
 * @pattern: May be empty.
 */
struct tb_grant {
	struct tb_grant *next;
	u32 order;
	u32 flags;
	u32 access;
	u32 when;
	u32 error;
	bool blocks;
	struct tb_glob glob;
	char pattern[];
};

/**
 * struct tb_grants - all those of one node
 * @plain: The rules without a pattern, newest first.
 * @patterned: The rules with one, newest first.
 * @globs: The patterns of @patterned.
 */
struct tb_grants {
	struct tb_grant *plain;
	struct tb_grant *patterned;
	struct tb_trie globs;
};

/**
 * struct tb_place - where the file of a query lies, as seen from a node
 * @name: The file's own name.
 * @depth: How many steps the file lies beneath the node.
 * @flags: Only the rules that have all of these count.
 * @spent: Of TB_GLOB_BUDGET.
 */
struct tb_place {
	const char *name;
	unsigned int depth;
	u32 flags;
	u32 spent;
};

int tb_grants_add(struct tb_node *node, const struct threadbox_path_rule *rule, u32 order,
		  struct tb_arena *arena);
bool tb_grants_equal(const struct tb_grants *a, const struct tb_grants *b);
const struct tb_grant *tb_grants_find(const struct tb_grants *grants, const struct tb_query *query,
				      struct tb_place *place);
enum tb_match tb_grants_block(const struct tb_grants *grants, const struct tb_query *query,
			      struct tb_place *place);
bool tb_grants_write(const struct tb_grants *grants, u32 conditions);

#endif /* _SECURITY_THREADBOX_PATH_GRANTS_H */
