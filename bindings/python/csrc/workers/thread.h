/* SPDX-License-Identifier: MIT */
/* The life of a worker's thread. */
#ifndef THREADBOX_WORKER_THREAD_H
#define THREADBOX_WORKER_THREAD_H

#include "workers/pool.h"

/*
 * Starts a worker under @stack, or raises and returns NULL. Only @home's own thread may call this,
 * since a worker inherits the sandbox of the thread that starts it.
 */
struct worker *glue_start_worker(const struct glue_state *state, struct home *home,
				 const struct stack *stack);

/* Waits for a bell without the GIL, and says whether it rang. 0 sets no limit. */
bool glue_wait_for_bell(struct seat *seat, long milliseconds);

#endif
