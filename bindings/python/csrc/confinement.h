/* SPDX-License-Identifier: MIT */
/* Runs C code under a confinement. */
#ifndef THREADBOX_CONFINEMENT_H
#define THREADBOX_CONFINEMENT_H

#include <stdbool.h>

/* How to change the calling thread's confinement for one call. */
struct change {
	const struct glue_state *state;
	PyObject *confinement;
	/* If this is false, the confinement takes the place of the thread's. */
	bool adds;
	/* Whether the context variable changes too. */
	bool carries;
};

/* What glue_change_back() needs. */
struct earlier {
	PyObject *confinement;
	PyObject *token;
};

/* An instance of the Python type Runner. */
struct runner {
	PyObject_HEAD
	struct change change;
};

/* Returns the confinement of the calling code, which any work that it hands on must keep. */
PyObject *glue_current_confinement(const struct glue_state *state);

int glue_change(const struct change *change, struct earlier *earlier);

/* Returns @result, or NULL with a new exception in place of any that the call has raised. */
PyObject *glue_change_back(const struct change *change, struct earlier *earlier, PyObject *result);

/* What runs under a change. It may return NULL with no exception, as an iterator does. */
typedef PyObject *(*glue_work)(void *data);

/* Does the work on whichever thread has the confinement that the change leads to. */
PyObject *glue_hand_over(const struct change *change, glue_work work, void *data);

/* This is inline so that a backend with steps pays for no call through a pointer. */
static inline PyObject *glue_run(const struct change *change, glue_work work, void *data)
{
	struct earlier earlier;

	if (change->state->pool)
		return glue_hand_over(change, work, data);
	if (glue_change(change, &earlier) < 0)
		return NULL;
	return glue_change_back(change, &earlier, work(data));
}

#endif
