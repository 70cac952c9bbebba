/* SPDX-License-Identifier: MIT */
/* A run in namespaces of its own, with limits, stats or a transaction. */
#ifndef THREADBOX_CONTAIN_H
#define THREADBOX_CONTAIN_H

#include "contain/limits.h"
#include "launch/launch.h"
#include "transaction/transaction.h"

struct containment {
	struct limits limits;
	/* This is NULL without --stats. */
	struct stats_file *stats;
	const char *transaction, *check;
	bool dry_run, hold, keeps_signals_inside;
	struct listing listing;
	/* Unless this is 0, it gets a byte once the command has started. */
	int started_fd;
	/* These are the descriptors of --events and --answers, or -1. */
	int events_fd, answers_fd;
	/*
	 * The keeper calls this after its own mounts. @writable is the transaction's directory, or
	 * NULL. With one, *@leaky is set if the command can also cause changes outside it.
	 */
	struct launch (*prepare)(void *context, const char *writable, bool *leaky);
	void *context;
};

/* Runs the command, and ends tbctl with the status of the run. */
_Noreturn void contain(const struct containment *containment);

#endif
