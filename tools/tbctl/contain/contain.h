/* SPDX-License-Identifier: MIT */
/* A run in namespaces of its own, with limits, stats or a transaction. */
#ifndef THREADBOX_CONTAIN_H
#define THREADBOX_CONTAIN_H

#include "contain/limits.h"
#include "launch/launch.h"
#include "transaction/transaction.h"

struct containment {
	struct limits limits;
	const char *stats, *transaction, *check;
	bool dry_run;
	struct listing listing;
	/*
	 * The keeper calls this after everything is mounted, because a rule is tied to a file and
	 * not to its path, and the overlay's files are new ones. @writable is the transaction's
	 * directory, or NULL.
	 */
	struct launch (*prepare)(void *context, const char *writable);
	void *context;
};

/* Runs the command, and ends tbctl with the status of the run. */
_Noreturn void contain(const struct containment *containment);

#endif
