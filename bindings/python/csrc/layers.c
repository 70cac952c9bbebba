// SPDX-License-Identifier: MIT
/*
 * The layers that confine() has put on the calling thread, each as a step. This is all that
 * confine() asks of the backend.
 */

#include "module.h"

#include <errno.h>
#include <linux/threadbox.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <structmember.h>
#include <threadbox.h>

#include "layers.h"

/* One policy, as it holds for one piece of work. */
struct layer {
	PyObject_HEAD
	/* The Python object that keeps @policy alive. */
	PyObject *owner;
	struct threadbox_policy *policy;
	int64_t began;
};

struct step {
	struct layer *layer;
	struct threadbox_scope key;
};

struct thread {
	/* This owns the layers of @steps. It is NULL when empty, so a thread's end leaks nothing. */
	PyObject *confinement;
	int count;
	struct step steps[THREADBOX_LAYERS_MAX];
};

static _Thread_local struct thread this_thread;

static struct layer *layer_at(PyObject *confinement, Py_ssize_t index)
{
	return (struct layer *)PyTuple_GetItem(confinement, index);
}

PyObject *glue_in_force(void)
{
	PyObject *confinement = this_thread.confinement;

	return confinement ? Py_NewRef(confinement) : PyTuple_New(0);
}

int glue_check_confinement(const struct glue_state *state, PyObject *object)
{
	bool is_valid = PyTuple_Check(object);

	for (Py_ssize_t i = 0; is_valid && i < Py_SIZE(object); i++)
		is_valid = Py_IS_TYPE(PyTuple_GetItem(object, i), (PyTypeObject *)state->layer_type);
	if (is_valid)
		return 0;
	PyErr_SetString(PyExc_TypeError, "a confinement is a tuple of layers");
	return -1;
}

static bool has_policy(PyObject *confinement, const struct threadbox_policy *policy)
{
	for (Py_ssize_t i = 0; i < Py_SIZE(confinement); i++)
		if (layer_at(confinement, i)->policy == policy)
			return true;
	return false;
}

PyObject *glue_combine(PyObject *first, PyObject *second)
{
	PyObject *result;

	if (!Py_SIZE(first))
		return Py_NewRef(second);
	result = Py_NewRef(first);
	for (Py_ssize_t i = 0; result && i < Py_SIZE(second); i++) {
		PyObject *added, *longer;

		if (has_policy(result, layer_at(second, i)->policy))
			continue;
		added = PyTuple_GetSlice(second, i, i + 1);
		longer = added ? PySequence_Concat(result, added) : NULL;
		Py_XDECREF(added);
		Py_DECREF(result);
		result = longer;
	}
	return result;
}

static bool has_layer(PyObject *confinement, const struct layer *layer)
{
	for (Py_ssize_t i = 0; confinement && i < Py_SIZE(confinement); i++)
		if (layer_at(confinement, i) == layer)
			return true;
	return false;
}

static bool has_entered(const struct thread *thread, const struct layer *layer)
{
	for (int i = 0; i < thread->count; i++)
		if (thread->steps[i].layer == layer)
			return true;
	return false;
}

/* A step that cannot be left has become permanent, so it is forgotten like the others. */
static int leave_others(struct thread *thread, PyObject *target)
{
	int result = 0;

	for (int i = thread->count - 1; i >= 0; i--) {
		if (has_layer(target, thread->steps[i].layer))
			continue;
		result |= threadbox_scope_leave(&thread->steps[i].key);
		thread->steps[i] = thread->steps[--thread->count];
	}
	return result;
}

static int enter_missing(struct thread *thread, PyObject *target)
{
	for (Py_ssize_t i = 0; target && i < Py_SIZE(target); i++) {
		struct step step = { .layer = layer_at(target, i) };

		if (has_entered(thread, step.layer))
			continue;
		if (threadbox_step_enter(step.layer->policy, &step.layer->began, &step.key) < 0)
			return -1;
		thread->steps[thread->count++] = step;
	}
	return 0;
}

static void enter_or_abort(struct thread *thread, PyObject *target)
{
	if (enter_missing(thread, target) == 0)
		return;
	fprintf(stderr, "threadbox: confined code cannot continue without its sandbox: %s\n",
		threadbox_error());
	abort();
}

static void record(struct thread *thread, PyObject *target)
{
	PyObject *earlier = thread->confinement;

	thread->confinement = Py_SIZE(target) ? Py_NewRef(target) : NULL;
	Py_XDECREF(earlier);
}

int glue_move_to(const struct glue_state *state, PyObject *target)
{
	struct thread *thread = &this_thread;
	char message[512];
	int code;

	if (Py_SIZE(target) > THREADBOX_LAYERS_MAX)
		return glue_fail(state, E2BIG, "confined calls with too many different policies "
				 "are nested: give some of them the same decorator");
	if (leave_others(thread, target) == 0 && enter_missing(thread, target) == 0) {
		record(thread, target);
		return 0;
	}
	/* Making the exception runs Python code, which has to wait until the layers are back. */
	code = errno;
	snprintf(message, sizeof(message), "%s", threadbox_error());
	leave_others(thread, thread->confinement);
	enter_or_abort(thread, thread->confinement);
	return glue_fail(state, code, message);
}

int glue_return_to(const struct glue_state *state, PyObject *target)
{
	struct thread *thread = &this_thread;
	int result = leave_others(thread, target), code = errno;

	if (Py_SIZE(target) > THREADBOX_LAYERS_MAX)
		Py_FatalError("threadbox: a confinement has more layers than a thread can have");
	enter_or_abort(thread, target);
	record(thread, target);
	return result < 0 ? glue_fail(state, code, threadbox_error()) : 0;
}

/* Returns the confinement of a new piece of work, given a policy's owner and its address. */
static PyObject *new_confinement(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
	const struct glue_state *state = PyModule_GetState(module);
	struct threadbox_policy *policy = count == 2 ? PyLong_AsVoidPtr(arguments[1]) : NULL;
	PyObject *confinement;
	struct layer *layer;

	if (!policy)
		return PyErr_Format(PyExc_TypeError, "a layer needs a policy and its address");
	layer = PyObject_New(struct layer, (PyTypeObject *)state->layer_type);
	if (!layer)
		return NULL;
	layer->owner = Py_NewRef(arguments[0]);
	layer->policy = policy;
	layer->began = 0;
	confinement = PyTuple_Pack(1, layer);
	Py_DECREF(layer);
	return confinement;
}

static void layer_dealloc(struct layer *self)
{
	PyTypeObject *type = Py_TYPE((PyObject *)self);

	Py_DECREF(self->owner);
	PyObject_Free(self);
	Py_DECREF(type);
}

static PyMemberDef members[] = {
	{ "policy", T_OBJECT, offsetof(struct layer, owner), READONLY, NULL },
	{ NULL },
};

static PyType_Slot slots[] = {
	{ Py_tp_dealloc, layer_dealloc },
	{ Py_tp_members, members },
	{ 0 },
};

static PyType_Spec spec = {
	.name = "threadbox._native._glue.Layer",
	.basicsize = sizeof(struct layer),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = slots,
};

static PyMethodDef functions[] = {
	{ "new_confinement", (void *)new_confinement, METH_FASTCALL, NULL },
	{ NULL },
};

int glue_add_layer(PyObject *module)
{
	struct glue_state *state = PyModule_GetState(module);

	state->layer_type = glue_add_type(module, &spec, NULL);
	return state->layer_type ? PyModule_AddFunctions(module, functions) : -1;
}
