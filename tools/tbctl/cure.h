/* SPDX-License-Identifier: MIT */
/* The flags of tbctl run that would have allowed an operation. */
#ifndef THREADBOX_CURE_H
#define THREADBOX_CURE_H

#include <threadbox.h>

#include "event.h"

/* A sentence about an @event that @policy refused. The caller frees it. */
char *cure_for(const struct event *event, const struct threadbox_policy *policy);

#endif
