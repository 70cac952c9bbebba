/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - rules for a file that comes without its mount
 */
#ifndef _SECURITY_THREADBOX_MOUNTS_H
#define _SECURITY_THREADBOX_MOUNTS_H

#include "path_walk.h"

enum tb_match tb_paths_match_mounted(const struct tb_paths *paths, struct tb_query *query,
				     enum tb_match sought);

#endif /* _SECURITY_THREADBOX_MOUNTS_H */
