/* SPDX-License-Identifier: MIT */
/* What the type Stepper shares with Holder, which extends it. */
#ifndef THREADBOX_STEPPER_H
#define THREADBOX_STEPPER_H

struct stepper {
	PyObject_HEAD
	PyObject *held;
	/* Called as run(function, *arguments) for each step. */
	PyObject *run;
	const struct glue_state *state;
	/* If this is false, the generator may have ended all the same. */
	char has_returned;
};

PyObject *glue_new_stepper(PyTypeObject *type, PyObject *arguments, PyObject *keywords);
void glue_free_stepper(struct stepper *self);

#endif
