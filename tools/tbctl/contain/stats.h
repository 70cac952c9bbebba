/* SPDX-License-Identifier: MIT */
/* The file of --stats. */
#ifndef THREADBOX_STATS_H
#define THREADBOX_STATS_H

#include "contain/keeper.h"

/* Empties the file, and returns a descriptor that the command does not inherit; or dies. */
int stats_open(const char *path);
/* Writes the stats and closes @fd, or dies. @transaction may be NULL. */
void stats_write(int fd, const struct report *report, bool in_cgroup, const char *transaction);

#endif
