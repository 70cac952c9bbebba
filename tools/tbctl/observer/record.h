/* SPDX-License-Identifier: MIT */
/* The JSON lines of --events. */
#ifndef THREADBOX_RECORD_H
#define THREADBOX_RECORD_H

#include <stdio.h>

#include "events/event.h"

/* This remembers the file that the last event created. It starts as all zeros. */
struct recorder {
	char *created;
	long creator;
};

/* With @is_answered, a use that waits for its answer shows its id. */
void record_use(struct recorder *recorder, FILE *out, const struct event *event, bool is_answered);
void record_end(FILE *out, uint64_t id);

#endif
