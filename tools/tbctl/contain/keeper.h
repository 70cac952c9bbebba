/* SPDX-License-Identifier: MIT */
/* The first process of a contained run: it starts the command, watches it, and ends the tree. */
#ifndef THREADBOX_KEEPER_H
#define THREADBOX_KEEPER_H

#include <threadbox_tool.h>

#include "contain/cgroup.h"
#include "launch/advice.h"
#include "launch/launch.h"

/* The report lives in memory that the keeper shares with tbctl. */
struct report {
	bool started, finished;
	/* The command was asked to stop, so it may not have finished even if it exited with 0. */
	bool interrupted;
	/* The command itself was killed for a violation. */
	bool was_killed;
	/* The run's observer ended it, or did not see all of it. */
	bool aborted;
	/* The policy let the command cause changes that the transaction does not hold. */
	bool leaky;
	int wait_status;
	enum limit limit;
	unsigned long violations;
	/* The policy's THREADBOX_MODE_*. */
	uint32_t mode;
	struct usage usage;
};

struct keeper {
	const struct limits *limits;
	/* This is NULL if rlimits enforce the limits instead. */
	const struct cgroup *cgroup;
	/* The peak memory is wanted, even if it has no limit. */
	bool measures;
	bool keeps_signals_inside;
	/* Unless this is 0, it gets a byte once the command has started. */
	int started_fd;
	/* These are the descriptors of --events and --answers, or -1. */
	int events_fd, answers_fd;
	struct report *report;
	struct relay *relay;

	struct advice advice;
	/* This is NULL unless the output has a limit. */
	struct meter *meter;
	uint64_t start_time, next_sample;
};

/* Runs @launch as PID 1. Returns when no other process is left, with the report filled in. */
void keeper_run(struct keeper *keeper, struct launch *launch);

#endif
