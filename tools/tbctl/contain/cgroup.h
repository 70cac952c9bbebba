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
};

/* Beneath or beside the caller's own. NULL where none with memory and pids can be made. */
struct cgroup *cgroup_create(const struct limits *limits);
/* In a new mount namespace: covers every cgroup2 mount, or dies. */
void cgroup_hide(void);
/* Updates the CPU times, and which limits the kernel has enforced. */
void cgroup_usage(const struct cgroup *cgroup, struct usage *usage);
/* Without the caches that the kernel could have dropped. */
uint64_t cgroup_peak_memory(const struct cgroup *cgroup);
/* Once it is empty. Frees @cgroup. */
void cgroup_remove(struct cgroup *cgroup);

#endif
