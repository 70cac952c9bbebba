/* SPDX-License-Identifier: MIT */
/* The cache option: where a tool keeps its cache, and what the command gets in its place. */
#ifndef THREADBOX_CACHES_H
#define THREADBOX_CACHES_H

#include <threadbox_tool.h>

#include "common/strings.h"

/* Returns a copy of @value, or dies if it is neither "PATH" nor "VARIABLE PATH". */
char *checked_cache_option(const char *value);
/*
 * Adds the cache's directory to @directories if the command is to get a private view of it, and
 * adds to @variables the entry, if any, that leads the tool to its cache.
 */
void plan_cache(const char *option, const struct threadbox_policy *policy,
		struct strings *directories, struct strings *variables);

#endif
