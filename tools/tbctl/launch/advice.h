/* SPDX-License-Identifier: MIT */
/* Telling the user of tbctl run what was refused, and what would allow it. */
#ifndef THREADBOX_ADVICE_H
#define THREADBOX_ADVICE_H

#include <threadbox.h>

#include "events/event.h"

#define ADVICE_MAX 40

struct advice {
	const struct threadbox_policy *policy;
	char *given[ADVICE_MAX];
	size_t count;
	unsigned long left_out;
};

/* Returns whether @policy refused the use in @event, or would have but for complain mode. */
bool is_violation(const struct event *event, const struct threadbox_policy *policy);
/* Returns whether the command ended in the way that the compat backend kills for a violation. */
bool was_killed_by_compat(int wait_status);

/* Warns of a rule that does not do what its author must have meant. */
void advise_on_policy(const struct threadbox_policy *policy);
/* This is an on_event callback for launch(). @context is a struct advice. */
void advise(const struct event *event, void *context);
/* Says how many violations were not shown, and frees the stored messages. */
void advice_finish(struct advice *advice);
/*
 * Explains a wait status that looks like a kill by the compat backend, which has no events to
 * report it.
 */
void advise_on_status(int wait_status);

#endif
