/* SPDX-License-Identifier: MIT */
/* The layers that confine() has put on the calling thread. A confinement is a tuple of layers. */
#ifndef THREADBOX_LAYERS_H
#define THREADBOX_LAYERS_H

#include <stdbool.h>
#include <stdint.h>

/* One policy, as it holds for one piece of work. */
struct layer {
	PyObject_HEAD
	/* The Python object that keeps @policy alive. */
	PyObject *owner;
	struct threadbox_policy *policy;
	int64_t began;
	/* The lease of the worker on which the work last ran, or NULL, and that worker's home. */
	PyObject *lease;
	const void *lessor;
	/* A tuple of the work's latest violations, or NULL. They refer to nothing of the work. */
	PyObject *violations;
};

static inline struct layer *glue_layer_at(PyObject *confinement, Py_ssize_t index)
{
	return (struct layer *)PyTuple_GetItem(confinement, index);
}

PyObject *glue_new_layer(const struct glue_state *state, PyObject *owner,
			 struct threadbox_policy *policy);

bool glue_has_policy(PyObject *confinement, const struct threadbox_policy *policy);

/* Raises the error for a confinement with more layers than a thread can have, and returns -1. */
int glue_fail_too_deep(const struct glue_state *state);

/* Notes the confinement of a thread that has its policies for good, as a worker does. */
void glue_record(PyObject *confinement);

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
