/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - finding the rule that covers a file
 */
#ifndef _SECURITY_THREADBOX_PATH_WALK_H
#define _SECURITY_THREADBOX_PATH_WALK_H

#include "path_rules.h"

enum tb_match {
	TB_MATCH_NONE,
	TB_MATCH_GRANT,
	TB_MATCH_QUIET,
	/* A HIDE or BLOCK rule takes the access away. */
	TB_MATCH_HIDE,
};

/**
 * struct tb_query - what is asked of a file
 * @path: The file, which may be yet to be created. Its mount may be NULL.
 * @access: One access.
 * @conditions: What a rule's "when" is tested against.
 * @since: When the thread entered the policy, in nanoseconds of the real-time clock.
 * @for_contents: Ask about files of any name beneath @path instead.
 * @mount_is_a_copy: The mount of @path may lack those that lie above the real one.
 * @grant: Out: the GRANT or QUIET rule that matched, if it was one of those.
 * @depth: Out: how many steps the file lies beneath @grant.
 */
struct tb_query {
	const struct path *path;
	u32 access;
	u32 conditions;
	s64 since;
	bool for_contents;
	bool mount_is_a_copy;
	const struct tb_grant *grant;
	unsigned int depth;
};

enum tb_match tb_paths_match(const struct tb_paths *paths, struct tb_query *query);
bool tb_is_island(const struct tb_paths *paths, const struct tb_node *node);

#endif /* _SECURITY_THREADBOX_PATH_WALK_H */
