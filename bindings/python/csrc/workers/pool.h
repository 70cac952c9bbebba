/* SPDX-License-Identifier: MIT */
/* Which workers exist, whose they are, and when they retire. */
#ifndef THREADBOX_POOL_H
#define THREADBOX_POOL_H

#include "workers/seat.h"

struct worker {
	struct seat seat;
	const struct glue_state *state;
	struct threadbox_worker *handle;
	/* The next worker of the same home, or the next orphan. */
	struct worker *next;
	/* The next of all the pool's workers. */
	struct worker *next_in_pool;
	/*
	 * A piece of work that has run here keeps a reference to this. It then gets the same thread
	 * for its later steps, with the locks, greenlets and SQLite connections that it left there.
	 */
	PyObject *lease;
	/* The number of layers that it has inherited from its home. */
	uint32_t home_depth;
	/* The number of its jobs that have not returned. */
	int jobs;
	bool is_narrowed;
	bool is_single_use;
	bool is_retired;
};

/* Each interpreter has one. It is never freed, as threads may outlive the module. */
struct pool {
	unsigned long forks;
	struct worker *all;
	/* These workers' homes have ended, and any unconfined home may take them over. */
	struct worker *orphans;
	/* Once the interpreter has begun to exit, no worker is kept for later. */
	bool is_closed;
	/* The function that each worker calls first, and the class Interruption. */
	PyObject *on_start, *interruption;
	/* The list that threadbox._workers.luggage fills. */
	PyObject *packers;
};

/* A lease is any object that the collector does not track, since only its references count. */
static inline PyObject *glue_new_lease(void)
{
	return PyType_GenericAlloc(&PyBaseObject_Type, 0);
}

/* Returns a worker of @home that has exactly the policies of @stack, or NULL with no exception. */
struct worker *glue_find_worker(struct home *home, const struct stack *stack);

/* Adds a worker that has just started. */
void glue_add_worker(struct home *home, struct worker *worker);

/* These two enclose each job that a worker is given. */
void glue_engage_worker(struct worker *worker, const struct stack *stack);
void glue_release_worker(struct worker *worker, const struct stack *stack);

/* Only the worker itself can ask this. */
bool glue_has_narrowed(struct worker *worker);

/* Takes a worker out of the pool. It frees itself when it sees that it is retired. */
void glue_remove_worker(struct worker *worker);

/* Whether a worker that has had no job for a while may retire. */
bool glue_is_dispensable(const struct worker *worker);

void glue_orphan_workers(struct home *home);

/* Retires every worker that has no job, and waits until its thread has gone. */
void glue_retire_idle_workers(struct pool *pool);

#endif
