// SPDX-License-Identifier: MIT
/*
 * Stands for the body of a response, which a server iterates over and then closes. This is C
 * because even a body of one part takes three steps.
 */

#include "module.h"

#include "confinement.h"
#include "layers.h"

struct body {
	PyObject_HEAD
	PyObject *iterable;
	/* This is NULL until the first part is asked for, and after the last. */
	PyObject *iterator;
	bool has_ended;
	struct change change;
};

static PyObject *body_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	const struct glue_state *state = PyType_GetModuleState(type);
	PyObject *confinement = PyTuple_GetItem(arguments, 1);
	struct body *self;

	if (!confinement || glue_check_confinement(state, confinement) < 0)
		return NULL;
	self = (struct body *)PyType_GenericAlloc(type, 0);
	if (!self)
		return NULL;
	self->iterable = Py_NewRef(PyTuple_GetItem(arguments, 0));
	self->change = (struct change) {
		.state = state,
		.confinement = Py_NewRef(confinement),
		.adds = true,
		/* A third argument of False says that no event loop runs on the server's thread. */
		.carries = Py_SIZE(arguments) < 3 || PyTuple_GetItem(arguments, 2) != Py_False,
	};
	return (PyObject *)self;
}

/* Dropping a generator runs its `finally` blocks, so the caller must be confined. */
static void end(struct body *self)
{
	self->has_ended = true;
	Py_CLEAR(self->iterator);
}

static PyObject *body_next(struct body *self)
{
	PyObject *iterator, *part = NULL;
	struct earlier earlier;

	if (self->has_ended || glue_change(&self->change, &earlier) < 0)
		return NULL;
	if (!self->iterator)
		self->iterator = PyObject_GetIter(self->iterable);
	iterator = Py_XNewRef(self->iterator);
	if (iterator)
		part = PyIter_Next(iterator);
	Py_XDECREF(iterator);
	if (!part && !PyErr_Occurred())
		end(self);
	return glue_change_back(&self->change, &earlier, part);
}

static PyObject *body_close(struct body *self, PyObject *unused)
{
	PyObject *close, *result = NULL;
	struct earlier earlier;

	if (glue_change(&self->change, &earlier) < 0)
		return NULL;
	end(self);
	close = PyObject_GetAttr(self->iterable, self->change.state->names[NAME_CLOSE]);
	if (close) {
		result = PyObject_CallNoArgs(close);
		Py_DECREF(close);
	} else if (PyErr_ExceptionMatches(PyExc_AttributeError)) {
		PyErr_Clear();
		result = Py_NewRef(Py_None);
	}
	return glue_change_back(&self->change, &earlier, result);
}

/* If the sandbox cannot be entered, the body is leaked, so that the rest of its code never runs. */
static void drop_unfinished(struct body *self)
{
	PyObject *type, *value, *traceback;
	struct earlier earlier;

	PyErr_Fetch(&type, &value, &traceback);
	if (glue_change(&self->change, &earlier) == 0) {
		end(self);
		Py_CLEAR(self->iterable);
		Py_XDECREF(glue_change_back(&self->change, &earlier, Py_NewRef(Py_None)));
	}
	if (PyErr_Occurred())
		PyErr_WriteUnraisable(NULL);
	PyErr_Restore(type, value, traceback);
}

static int body_traverse(struct body *self, visitproc visit, void *arg)
{
	Py_VISIT(Py_TYPE((PyObject *)self));
	Py_VISIT(self->iterable);
	Py_VISIT(self->iterator);
	return 0;
}

static void body_dealloc(struct body *self)
{
	PyTypeObject *type = Py_TYPE((PyObject *)self);

	PyObject_GC_UnTrack(self);
	if (self->has_ended)
		Py_DECREF(self->iterable);
	else
		drop_unfinished(self);
	Py_DECREF(self->change.confinement);
	PyObject_GC_Del(self);
	Py_DECREF(type);
}

static PyMethodDef methods[] = {
	{ "close", (PyCFunction)body_close, METH_NOARGS, NULL },
	{ NULL },
};

static PyType_Slot slots[] = {
	{ Py_tp_new, body_new },
	{ Py_tp_traverse, body_traverse },
	{ Py_tp_dealloc, body_dealloc },
	{ Py_tp_iter, PyObject_SelfIter },
	{ Py_tp_iternext, body_next },
	{ Py_tp_methods, methods },
	{ 0 },
};

static PyType_Spec spec = {
	.name = "threadbox._native._glue.ConfinedIterable",
	.basicsize = sizeof(struct body),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
	.slots = slots,
};

int glue_add_body(PyObject *module)
{
	return glue_add_type(module, &spec, NULL) ? 0 : -1;
}
