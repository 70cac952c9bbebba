/* SPDX-License-Identifier: MIT */
/* Noticing violations as confined code ends, and passing them to threadbox._violations. */
#ifndef THREADBOX_NOTICE_H
#define THREADBOX_NOTICE_H

#include <stdbool.h>

/* Confined code that has ended, or paused. */
struct ending {
	/* The confinement that it ran under. */
	PyObject *in_force;
	/* The part of that which ends with it, or NULL if a building block's sandbox ends. */
	PyObject *own;
	/* What glue_take_violations() returned on its thread. This reference is taken. */
	PyObject *violations;
};

/* Returns the calling thread's violations as a list, or NULL. It keeps any exception as it is. */
PyObject *glue_take_violations(void);

/* Returns @result, or NULL with the same exception or a new one. */
PyObject *glue_conclude(const struct glue_state *state, struct ending ending, PyObject *result);

/* Reports the calling thread's violations, which happened under @confinement. */
int glue_notice(const struct glue_state *state, PyObject *confinement);

/* Works like glue_notice(), but leaves the logging for later, as a greenlet's tracer must. */
void glue_notice_quietly(const struct glue_state *state, PyObject *confinement);

#endif
