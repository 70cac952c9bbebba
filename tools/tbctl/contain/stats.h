/* SPDX-License-Identifier: MIT */
/* The file of --stats. */
#ifndef THREADBOX_STATS_H
#define THREADBOX_STATS_H

#include "contain/keeper.h"

struct stats_file;

/* Empties the file, and opens it so that the command does not inherit it; or dies. */
struct stats_file *stats_open(const char *path);
/*
 * Undoes whatever the command did to the file, so that its path leads to nothing but tbctl's own
 * words. Dies if the path now leads elsewhere. No process of the command may be alive.
 */
void stats_reclaim(struct stats_file *stats);
/* Writes the stats and frees @stats, or dies. @transaction may be NULL. */
void stats_write(struct stats_file *stats, const struct report *report, bool in_cgroup,
		 const char *transaction);

#endif
