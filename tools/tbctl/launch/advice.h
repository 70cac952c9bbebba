/* SPDX-License-Identifier: MIT */
/* Telling the user of tbctl run what was refused, and what would allow it. */
#ifndef THREADBOX_ADVICE_H
#define THREADBOX_ADVICE_H

#include <threadbox.h>

#include "launch/launch.h"

#define ADVICE_MAX 40

struct advice {
	const struct threadbox_policy *policy;
	char *given[ADVICE_MAX];
	size_t count;
	unsigned long left_out;
	bool has_seen_kill;
};

/* Returns whether @policy refused the use in @event, or would have but for complain mode. */
bool is_violation(const struct event *event, const struct threadbox_policy *policy);
/*
 * Returns whether a compat filter seems to have killed the command, with no supervisor to say so.
 */
bool was_killed_unseen(const struct advice *advice, int wait_status);

/* Warns of a rule that does not do what its author must have meant. */
void advise_on_policy(const struct threadbox_policy *policy);
/* This is an on_event callback for launch_and_wait(). @context is a struct advice. */
void advise(const struct event *event, void *context);
/* Says which violations may not have been shown, and frees the stored messages. */
void advice_finish(struct advice *advice, const struct launch *run, int wait_status);

#endif
