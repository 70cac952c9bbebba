/* SPDX-License-Identifier: MIT */
/* What a tree of processes has used. */
#ifndef THREADBOX_USAGE_H
#define THREADBOX_USAGE_H

#include <stdbool.h>
#include <stdint.h>

/* Times are in microseconds, and memory in bytes. */
struct usage {
	uint64_t wall_time, user_time, system_time, peak_memory;
	/* From /proc: the threads and zombies now, and the memory at the last look. */
	uint64_t tasks, last_memory;
	/* From a cgroup: the kernel has enforced that limit. */
	bool out_of_memory, out_of_tasks;
};

/* For PID 1: looks at every other process in its /proc, and at those that it has reaped. */
void usage_from_proc(struct usage *usage);
/* The CPU time and the largest process among those that the caller has reaped. */
void usage_from_reaped(struct usage *usage);

/* The number after @key, which begins a line, in a small file; or 0. */
uint64_t read_figure(int directory, const char *file, const char *key);

#endif
