/* SPDX-License-Identifier: MIT */
/* What a tree of processes has used. */
#ifndef THREADBOX_USAGE_H
#define THREADBOX_USAGE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define TEXT_SIZE 4096

/* Times are in microseconds, and memory in bytes. */
struct usage {
	uint64_t wall_time, user_time, system_time, peak_memory;
	/*
	 * These come from /proc: the current number of threads and zombies, and the memory at the
	 * last sample.
	 */
	uint64_t tasks, last_memory;
	/* These come from a cgroup, and are set once the kernel has enforced that limit. */
	bool out_of_memory, out_of_tasks;
	/* This comes from the meter. */
	bool out_of_output;
};

/* Measures every other process in /proc, and those already reaped. The caller is PID 1. */
void usage_from_proc(struct usage *usage);
/* Stores the CPU time and the largest peak memory of the processes that the caller has reaped. */
void usage_from_reaped(struct usage *usage);

/* Reads a small file. Returns the text's length, or -1. */
ssize_t read_text(int directory, const char *file, char text[TEXT_SIZE]);
/* Returns the number that follows @key at the start of a line in a small file, or 0. */
uint64_t read_keyed_number(int directory, const char *file, const char *key);

#endif
