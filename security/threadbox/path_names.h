/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - rules that follow a path as well as an object
 */
#ifndef _SECURITY_THREADBOX_PATH_NAMES_H
#define _SECURITY_THREADBOX_PATH_NAMES_H

#include "path_walk.h"

int tb_names_add(struct tb_paths *paths, struct tb_node *node, struct tb_arena *arena);
enum tb_match tb_names_match(const struct tb_paths *paths, struct tb_query *query);
bool tb_names_lie_beneath(const struct tb_paths *paths, const struct path *path);

#endif /* _SECURITY_THREADBOX_PATH_NAMES_H */
