/* SPDX-License-Identifier: MIT */
/* The private places: temporary directories, caches and terminals that only the command sees. */
#ifndef THREADBOX_PLACES_H
#define THREADBOX_PLACES_H

#include <threadbox_tool.h>

#include "common/strings.h"

/*
 * Mounts them in the keeper's namespace and lets @policy use them, or dies. @caches and @directory,
 * which is the working directory, are canonical. What the command needs from beneath a private
 * place stays in sight: its @program, its directory, its home, and the paths of its rules.
 */
void mount_private_places(struct threadbox_policy *policy, const struct strings *caches,
			  const char *directory, const char *program);

#endif
