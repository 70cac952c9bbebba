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
	LIMIT_OUTPUT_SIZE,
	LIMIT_STACK,
	LIMIT_NONE,
};

struct limits {
	/* Each value is in microseconds, bytes or tasks, and is 0 if there is no limit. */
	uint64_t value[LIMIT_NONE];
	/* Each limit is also kept as the user wrote it, for messages. */
	const char *text[LIMIT_NONE];
};

/* Returns the limit's flag without its dashes, which is also the outcome in --stats. */
const char *limit_name(enum limit limit);
/* Dies if @text does not parse. */
void limits_set(struct limits *limits, enum limit limit, const char *text);
/* Returns whether any of these limits is enforced less strictly without a cgroup. */
bool limits_want_cgroup(const struct limits *limits);
/* Warns about each such limit. @stays is what cgroup_create() found. */
void limits_warn_no_cgroup(const struct limits *limits, bool stays);
/* Returns the limits with the time in @used taken off. */
struct limits limits_left(const struct limits *limits, const struct usage *used);
/*
 * Sets the rlimits in the command's process, before its exec. Returns -1 with errno set if it
 * fails. It is safe after vfork().
 */
int limits_set_rlimits(const struct limits *limits, bool in_cgroup);
enum limit limits_exceeded(const struct limits *limits, const struct usage *usage);

#endif
