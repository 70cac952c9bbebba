/* SPDX-License-Identifier: MIT */
/* Taking one step of a commit. Any step may be repeated. These functions die if they fail. */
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
