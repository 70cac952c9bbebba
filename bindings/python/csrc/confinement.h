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

#endif
