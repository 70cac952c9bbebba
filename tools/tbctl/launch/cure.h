/* SPDX-License-Identifier: MIT */
/* Wording the library's cure for a violation as flags of tbctl run. */
#ifndef THREADBOX_CURE_H
#define THREADBOX_CURE_H

#include <threadbox.h>

#include "events/event.h"

/* Returns whether one of the block rules of @policy refuses the use in @event. */
bool is_blocked(const struct event *event, const struct threadbox_policy *policy);
/* Says what to do about an @event that @policy refused, the safest cure first. */
void say_cure(const struct event *event, const struct threadbox_policy *policy);
/* Says that deny mode would spare a command that was killed. */
void offer_deny_mode(void);

#endif
