/* SPDX-License-Identifier: MIT */
/* Wording the library's cure for a violation as flags of tbctl run. */
#ifndef THREADBOX_CURE_H
#define THREADBOX_CURE_H

#include <threadbox.h>

#include "events/event.h"

/* Returns a sentence on how to allow an @event that @policy refused. The caller frees it. */
char *cure_for(const struct event *event, const struct threadbox_policy *policy);

#endif
