/* SPDX-License-Identifier: MIT */
/* What a sandbox lacked, as far as a line of the log shows it. */
#ifndef THREADBOX_CAUSE_H
#define THREADBOX_CAUSE_H

#include "events/event.h"

/* Prints why the sandbox does not grant @event, which has a promise, and ends the line. */
void show_cause(const struct event *event);

#endif
