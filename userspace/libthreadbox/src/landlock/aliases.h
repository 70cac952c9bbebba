/* SPDX-License-Identifier: MIT */
/* The other paths at which bind mounts show a file. */
#ifndef THREADBOX_LANDLOCK_ALIASES_H
#define THREADBOX_LANDLOCK_ALIASES_H

#include <limits.h>

#include "policy/rules.h"

struct tb_mounts {
	struct tb_mount *list;
	size_t count;
};

/* Reads the calling thread's mounts. The caller calls tb_mounts_clear() even if this fails. */
int tb_read_mounts(struct tb_mounts *mounts);
void tb_mounts_clear(struct tb_mounts *mounts);
/*
 * Stores the next path that may lead to the same file as the canonical @path, or returns false.
 * *@next starts at 0. Mounts can cover each other, so the caller checks each path.
 */
bool tb_next_alias(const struct tb_mounts *mounts, const char *path, size_t *next,
		   char alias[PATH_MAX]);

#endif
