/* SPDX-License-Identifier: MIT */
/* Telling by a file's ctime whether it has changed since some moment. */
#ifndef THREADBOX_TREE_MOMENT_H
#define THREADBOX_TREE_MOMENT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct moment {
	/* These are in nanoseconds. The offset is the wall clock's lead over the boot clock. */
	int64_t time, offset;
	/* The wall clock has been set back by at most this much since. */
	int64_t setback;
	bool clock_was_set;
	/* This becomes readable when the wall clock is set. Call moment_follow_clock() then. */
	int clock_changes;
};

/* Returns whether the files in @directory get fine ctimes from this machine's clock. */
bool has_reliable_ctimes(int directory);
/*
 * Notes the present moment, and returns once any further change would get a later ctime. It
 * changes the times of the open file @scratch.
 */
struct moment moment_take(int scratch);
void moment_follow_clock(struct moment *moment);
bool changed_since(struct moment *moment, const struct stat *state);

#endif
