/* SPDX-License-Identifier: MIT */
/* A cgroup for one run. */
#ifndef THREADBOX_CGROUP_H
#define THREADBOX_CGROUP_H

#include "contain/limits.h"

struct cgroup {
	char *path;
	int directory;
	/* A process joins by writing "0" here. */
	int members;
	/* If tbctl had to move out of the parent's way, this is the cgroup that it moved to. */
	struct cgroup *refuge;
};

/*
 * Creates a cgroup beneath the caller's own, or beside it if that restricts nothing. Returns NULL
 * if none with the memory and pids controllers can be made. Sets @stays if one could have been made
 * only by leaving restrictions behind.
 */
struct cgroup *cgroup_create(const struct limits *limits, bool *stays);
/* Covers every cgroup2 mount, or dies. The caller must be in a new mount namespace. */
void cgroup_hide(void);
/* Updates the CPU times, and which limits the kernel has enforced. */
void cgroup_usage(const struct cgroup *cgroup, struct usage *usage);
/* Returns the peak memory use, less the caches that the kernel could have dropped. */
uint64_t cgroup_peak_memory(const struct cgroup *cgroup);
/* Removes the cgroup, which must have no processes left, and frees @cgroup. */
void cgroup_remove(struct cgroup *cgroup);

#endif
