/* SPDX-License-Identifier: MIT */
/* The layers that confine() has put on the calling thread. A confinement is a tuple of layers. */
#ifndef THREADBOX_LAYERS_H
#define THREADBOX_LAYERS_H

/* Returns a new reference to the calling thread's confinement. */
PyObject *glue_in_force(void);

/* Raises TypeError and returns -1 unless @object is a confinement. */
int glue_check_confinement(const struct glue_state *state, PyObject *object);

/* Returns @first followed by those layers of @second whose policies are new to it. */
PyObject *glue_combine(PyObject *first, PyObject *second);

/* Makes @target the calling thread's confinement. After an error the earlier one is in force. */
int glue_move_to(const struct glue_state *state, PyObject *target);

/*
 * Works like glue_move_to() for a confinement whose code is about to continue, and cannot be kept
 * from running. If a layer cannot be entered, this ends the process.
 */
int glue_return_to(const struct glue_state *state, PyObject *target);

#endif
