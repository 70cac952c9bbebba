/* SPDX-License-Identifier: MIT */
/*
 * What earlier attempts at a commit did that the files themselves cannot show. The store's file
 * "progress" has a letter for each step of the journal. A commit goes on without it, since a full
 * volume may have no room for it and an older store has none.
 */
#ifndef THREADBOX_PROGRESS_H
#define THREADBOX_PROGRESS_H

#include "transaction/plan.h"

/* The letters are part of the store's format. */
enum progress {
	/* The step began to set a directory's attributes, so a mix of old and new is its own. */
	PROGRESS_STARTED = 's',
	/* The step removed a directory, so one that is there now is somebody else's. */
	PROGRESS_DONE = 'd',
	/* The step met a change from outside, which only --force may overwrite. */
	PROGRESS_CONFLICT = 'c',
};

/* Gives each step of @plan its letter, if it has one. */
void progress_read(const struct transaction *transaction, struct plan *plan);
/* Returns a descriptor for progress_record(), or -1. */
int progress_open(const struct transaction *transaction, const struct plan *plan);
void progress_record(int fd, const struct plan *plan, struct step *step, enum progress progress);

#endif
