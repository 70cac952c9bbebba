// SPDX-License-Identifier: MIT
/*
 * The layers that confine() has put on the calling thread, each as a step. The compat backend has
 * no steps, and the files in workers/ stand in for them.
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

struct step {
	struct layer *layer;
	struct threadbox_scope key;
};

struct thread {
	/* This owns the layers of @steps. It is NULL when empty, so no thread's end leaks it. */
	PyObject *confinement;
	int count;
	struct step steps[THREADBOX_LAYERS_MAX];
};

static _Thread_local struct thread this_thread;

PyObject *glue_in_force(void)
{
	PyObject *confinement = this_thread.confinement;

	return confinement ? Py_NewRef(confinement) : PyTuple_New(0);
}

int glue_check_confinement(const struct glue_state *state, PyObject *object)
{
	bool is_valid = PyTuple_Check(object);

	for (Py_ssize_t i = 0; is_valid && i < Py_SIZE(object); i++)
		is_valid =
			Py_IS_TYPE(PyTuple_GetItem(object, i), (PyTypeObject *)state->layer_type);
	if (is_valid)
		return 0;
	PyErr_SetString(PyExc_TypeError, "a confinement is a tuple of layers");
	return -1;
}

bool glue_has_policy(PyObject *confinement, const struct threadbox_policy *policy)
{
	for (Py_ssize_t i = 0; i < Py_SIZE(confinement); i++)
		if (glue_layer_at(confinement, i)->policy == policy)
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

		if (glue_has_policy(result, glue_layer_at(second, i)->policy))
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
		if (glue_layer_at(confinement, i) == layer)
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
		struct step step = { .layer = glue_layer_at(target, i) };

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

void glue_record(PyObject *confinement)
{
	record(&this_thread, confinement);
}

int glue_fail_too_deep(const struct glue_state *state)
{
	return glue_fail(state, E2BIG, "confined calls with too many different policies are "
			 "nested: give some of them the same decorator");
}

int glue_move_to(const struct glue_state *state, PyObject *target)
{
	struct thread *thread = &this_thread;
	char message[512];
	int code;

	if (Py_SIZE(target) > THREADBOX_LAYERS_MAX)
		return glue_fail_too_deep(state);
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

PyObject *glue_new_layer(const struct glue_state *state, PyObject *owner,
			 struct threadbox_policy *policy)
{
	struct layer *layer = PyObject_New(struct layer, (PyTypeObject *)state->layer_type);

	if (layer) {
		layer->owner = Py_NewRef(owner);
		layer->policy = policy;
		layer->began = 0;
		layer->lease = layer->violations = NULL;
	}
	return (PyObject *)layer;
}

/* Returns the confinement of a new piece of work, given a policy's owner and its address. */
static PyObject *new_confinement(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
	const struct glue_state *state = PyModule_GetState(module);
	struct threadbox_policy *policy = count == 2 ? PyLong_AsVoidPtr(arguments[1]) : NULL;
	PyObject *confinement, *layer;

	if (!policy)
		return PyErr_Format(PyExc_TypeError, "a layer needs a policy and its address");
	layer = glue_new_layer(state, arguments[0], policy);
	if (!layer)
		return NULL;
	confinement = PyTuple_Pack(1, layer);
	Py_DECREF(layer);
	return confinement;
}

/* Says whether the calling thread has a layer with the policy that is at this address. */
static PyObject *is_in_force(PyObject *module, PyObject *address)
{
	const struct threadbox_policy *policy = PyLong_AsVoidPtr(address);
	PyObject *confinement = this_thread.confinement;

	if (!policy && PyErr_Occurred())
		return NULL;
	return PyBool_FromLong(confinement && glue_has_policy(confinement, policy));
}

static void layer_dealloc(struct layer *self)
{
	PyTypeObject *type = Py_TYPE((PyObject *)self);

	Py_DECREF(self->owner);
	Py_XDECREF(self->lease);
	Py_XDECREF(self->violations);
	PyObject_Free(self);
	Py_DECREF(type);
}

static PyMemberDef members[] = {
	{ "policy", T_OBJECT, offsetof(struct layer, owner), READONLY, NULL },
	{ "violations", T_OBJECT, offsetof(struct layer, violations), 0, NULL },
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
	{ "is_in_force", is_in_force, METH_O, NULL },
	{ NULL },
};

int glue_add_layer(PyObject *module)
{
	struct glue_state *state = PyModule_GetState(module);

	state->layer_type = glue_add_type(module, &spec, NULL);
	return state->layer_type ? PyModule_AddFunctions(module, functions) : -1;
}
