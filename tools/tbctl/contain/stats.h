/* SPDX-License-Identifier: MIT */
/* The file of --stats. */
#ifndef THREADBOX_STATS_H
#define THREADBOX_STATS_H

#include "contain/keeper.h"

/* Empties the file, and returns a descriptor that the command does not inherit; or dies. */
int stats_open(const char *path);
/* @transaction may be NULL. Closes @fd. Dies if it cannot write. */
void stats_write(int fd, const struct report *report, bool in_cgroup, const char *transaction);

#endif
