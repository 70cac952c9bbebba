/* SPDX-License-Identifier: MIT */
/*
 * The patterns of rules by name. A pattern is a relative path: plain names, then perhaps "**" for
 * any number of directories, and a last name that may hold wildcards. The module reads them in the
 * same way, byte by byte and whatever the locale. Matching allocates no memory.
 */
#ifndef THREADBOX_PATTERN_H
#define THREADBOX_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

#include "common/private.h"

#define TB_WILDCARDS "*?["
#define TB_ANY_DEPTH "**/"

/* How a path lies to a pattern. */
struct tb_fit {
	/* This many bytes of the path lead to the last name that matches. It is 0 if none does. */
	size_t length;
	/* The path is one of the directories that the pattern spells out, or their start. */
	bool is_on_way;
	/* If the path lies where "**" reaches, this many bytes of it are beneath the "**". */
	size_t beneath;
};

/* Fails, with the cure, unless @pattern is well formed. */
int tb_check_pattern(const char *pattern);
bool tb_name_matches(const char *wanted, const char *name, size_t length);
/* @path starts where @pattern does, and may be empty. */
struct tb_fit tb_fit_pattern(const char *pattern, const char *path);

#endif
