/* SPDX-License-Identifier: MIT */
/* What a command needs from beneath the directories that private places are about to cover. */
#ifndef THREADBOX_NEEDS_H
#define THREADBOX_NEEDS_H

#include <threadbox_tool.h>

#include "common/strings.h"

/* Each path is canonical, but for the last name of a link. */
struct needs {
	/* These stay in sight. The rule on a private place covers them, so they can be read. */
	struct strings shown;
	/* An empty directory, or an empty file, stands in for each of these. */
	struct strings directories, files;
	/* Each of these symbolic links is made again, and leads to the target of the same index. */
	struct strings links, targets;
};

/* Dies if a need cannot be met without letting the command read more. */
struct needs find_needs(const struct threadbox_policy *policy, const struct strings *temporary,
			const char *directory, const char *program);
void needs_clear(struct needs *needs);

#endif
