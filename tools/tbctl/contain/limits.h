/* SPDX-License-Identifier: MIT */
/* The limits of a run, and the ways in which it can end. */
#ifndef THREADBOX_LIMITS_H
#define THREADBOX_LIMITS_H

#include "contain/usage.h"

enum limit {
	LIMIT_TIMEOUT,
	LIMIT_CPU_TIME,
	LIMIT_MEMORY,
	LIMIT_PROCESSES,
	LIMIT_FILE_SIZE,
	LIMIT_NONE,
};

struct limits {
	/* In microseconds, bytes or tasks; 0 where there is no limit. */
	uint64_t value[LIMIT_NONE];
	/* As the user wrote it. */
	const char *text[LIMIT_NONE];
};

/* The flag without its dashes, which is also the outcome in --stats. */
const char *limit_name(enum limit limit);
/* Dies if @text does not parse. */
void limits_set(struct limits *limits, enum limit limit, const char *text);
/* Says what it means for these limits that there is no cgroup, if it means anything. */
void limits_say_weakened(const struct limits *limits);
/* In the command, before its exec. Returns -1 with errno set. Safe after vfork(). */
int limits_set_rlimits(const struct limits *limits, bool in_cgroup);
enum limit limits_exceeded(const struct limits *limits, const struct usage *usage);

#endif
