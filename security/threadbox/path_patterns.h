/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - READ and HIDE rules on names
 */
#ifndef _SECURITY_THREADBOX_PATH_PATTERNS_H
#define _SECURITY_THREADBOX_PATH_PATTERNS_H

#include "path_walk.h"

int tb_patterns_add(struct tb_node *node, const struct threadbox_path_rule *rule,
		    struct tb_arena *arena);
bool tb_patterns_equal(const struct tb_patterns *a, const struct tb_patterns *b);
bool tb_patterns_have(const struct tb_node *node, u32 kind);
bool tb_patterns_guard(const struct tb_paths *paths, const struct tb_node *node);
enum tb_match tb_patterns_match(const struct tb_paths *paths, struct tb_query *query,
				enum tb_match match);
bool tb_patterns_lead_through(const struct tb_paths *paths, const struct path *path);
bool tb_patterns_differ(const struct tb_paths *paths, const struct path *from,
			const struct path *to);

#endif /* _SECURITY_THREADBOX_PATH_PATTERNS_H */
