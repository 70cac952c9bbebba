/* SPDX-License-Identifier: MIT */
/*
 * Making files durable. A few are synced one by one, because syncfs() also waits for everything
 * that other programs have written to the volume.
 */
#ifndef THREADBOX_TREE_SYNC_H
#define THREADBOX_TREE_SYNC_H

#include "tree/files.h"

#define SYNCED_SINGLY_MAX 32

/* A set starts as { 0 }. */
struct sync_set {
	int fds[SYNCED_SINGLY_MAX];
	size_t count;
	/* There are too many files, or one could not be opened. */
	bool needs_volume;
};

/* Any file but a regular one or a directory is synced with its parent, which the caller adds. */
void sync_add(struct sync_set *set, struct place place);
void sync_add_tree(struct sync_set *set, struct place place);
/* Syncs the set, or else the volume of the descriptor @volume. Returns -1 with errno on failure. */
int sync_finish(struct sync_set *set, int volume);

#endif
