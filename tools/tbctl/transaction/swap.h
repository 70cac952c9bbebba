/* SPDX-License-Identifier: MIT */
/*
 * Replacing or removing a file that others may be changing. No system call compares and replaces
 * at once, so the file is first moved aside, where nobody looks for it, and is judged there.
 */
#ifndef THREADBOX_TRANSACTION_SWAP_H
#define THREADBOX_TRANSACTION_SWAP_H

#include "tree/files.h"

/* The functions here return 0, or -1 with errno set, or this if they left the target as it was. */
#define CHANGED_OUTSIDE 1

struct swap {
	/* Both places are in one directory. */
	struct place target, aside;
	/* Messages call the target this. */
	const char *path;
};

int move_if_vacant(struct place from, struct place to);
/* Removes the target, which is not a directory, unless it differs from @seen. */
int remove_if_unchanged(const struct swap *swap, const struct stat *seen);
/* Puts the file that waits aside in the target's place, unless the target differs from @seen. */
int replace_if_unchanged(const struct swap *swap, const struct stat *seen);
/* Deals with whatever a kill left aside while the target was going from @before to @after. */
int swap_recover(const struct swap *swap, const struct stat *before, const struct stat *after);

#endif
