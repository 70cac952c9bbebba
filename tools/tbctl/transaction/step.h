/* SPDX-License-Identifier: MIT */
/* A commit, and its steps. Any step may be repeated. These functions die if they fail. */
#ifndef THREADBOX_TRANSACTION_STEP_H
#define THREADBOX_TRANSACTION_STEP_H

#include "transaction/plan.h"

struct commit {
	struct plan plan;
	int upper, directory;
	/* This is from progress_open(). */
	int progress;
	/* This is when the journal was written. */
	struct timespec begun;
	bool resumed, force;
};

/* Reads the journal if there is one, and otherwise makes a plan. */
struct commit commit_open(const struct transaction *transaction);
/* Finds changes that were made to the directory after a commit was interrupted. */
void commit_find_late_conflicts(struct commit *commit);
/* Returns @status. */
int commit_close(struct commit *commit, int status);

bool step_is_done(const struct commit *commit, const struct step *step);
/* Returns whether the step would overwrite a change that was made outside the transaction. */
bool step_is_disputed(const struct commit *commit, const struct step *step);
/* Returns whether the step has taken away a file that was there, and put none in its place. */
bool step_has_vacated(const struct commit *commit, const struct step *step);
/* Returns false if it left the step's file alone, because that changed outside. */
bool step_take(const struct commit *commit, struct step *step);
/* Clears away the temporary files of a step that was interrupted. */
void step_recover(const struct commit *commit, const struct step *step);

#endif
