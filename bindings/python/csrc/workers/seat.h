/* SPDX-License-Identifier: MIT */
/*
 * The compat backend cannot take a sandbox off a thread, so confined work runs on workers. A thread
 * that calls confined code is a home, and has a worker for each stack of policies that it uses. A
 * home and its workers take turns: one of them runs, and the others wait for a job or for its end.
 *
 * The GIL guards every field here. A thread rings another's bell only after it has released that.
 */
#ifndef THREADBOX_SEAT_H
#define THREADBOX_SEAT_H

#include <linux/threadbox.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

#include "layers.h"

/* The layers that a job needs, outermost first, with no policy twice. They are borrowed. */
struct stack {
	int count;
	struct layer *layers[THREADBOX_LAYERS_MAX];
};

/* The part of a home or a worker that takes jobs. */
struct seat {
	/* This rings once for each job in @inbox, and once when a job that was sent ends. */
	sem_t bell;
	struct job *inbox;
	/* A home is its own home. A worker has none once its home has ended. */
	struct home *home;
	/* This is the value of glue_forks in the process that has the thread. */
	unsigned long forks;
	/* The thread, as the interpreter and as the kernel name it. */
	unsigned long thread;
	long native_id;
	/* The number of layers that the kernel has on the thread. */
	uint32_t depth;
	/* A tuple of layers whose policies the thread is known to have for good. */
	PyObject *held;
	/* The layers of the sandboxed functions round the running job, or NULL. It is borrowed. */
	PyObject *base;
};

struct home {
	struct seat seat;
	struct pool *pool;
	/* The most recently used comes first. */
	struct worker *workers;
	/* The seat whose thread is inside a job's function now, or NULL. */
	struct seat *running;
	/* The NativeCall by which an exception is on its way to @running, or NULL. */
	PyObject *interrupted;
	/* The number of its own calls that have not returned. */
	int calls;
	bool handles_signals;
};

/* This grows by one in each child of fork(). */
extern unsigned long glue_forks;

int glue_count_forks(void);

/* Returns the number of layers that the kernel has on the calling thread. */
uint32_t glue_kernel_depth(void);

/* Fills in a seat for the calling thread. This needs no GIL. */
void glue_take_seat(struct seat *seat);

/*
 * Returns the calling thread's seat, and makes the thread a home if it has none. @keeper is given
 * a reference that keeps the seat alive.
 */
struct seat *glue_own_seat(const struct glue_state *state, PyObject **keeper);

/* Returns the calling thread's seat, or NULL with no exception. */
struct seat *glue_find_seat(const struct glue_state *state);

/* Records @keeper, a capsule with a seat, as the calling thread's. NULL leaves it with none. */
int glue_set_seat(const struct glue_state *state, PyObject *keeper);

/* Adds the layers of a tuple to @stack, but for the policies that it or @held has. */
int glue_stack_up(const struct glue_state *state, struct stack *stack, PyObject *layers,
		  PyObject *held);

#endif
