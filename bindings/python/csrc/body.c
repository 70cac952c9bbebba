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
	/* This is NULL until the first part is asked for. */
	PyObject *iterator;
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

static PyObject *body_next(struct body *self)
{
	struct earlier earlier;
	PyObject *part;

	if (glue_change(&self->change, &earlier) < 0)
		return NULL;
	if (!self->iterator)
		self->iterator = PyObject_GetIter(self->iterable);
	part = self->iterator ? PyIter_Next(self->iterator) : NULL;
	return glue_change_back(&self->change, &earlier, part);
}

static PyObject *body_close(struct body *self, PyObject *unused)
{
	PyObject *close = PyObject_GetAttr(self->iterable, self->change.state->names[NAME_CLOSE]);
	PyObject *result = NULL;
	struct earlier earlier;

	if (!close && PyErr_ExceptionMatches(PyExc_AttributeError)) {
		PyErr_Clear();
		return Py_NewRef(Py_None);
	}
	if (close && glue_change(&self->change, &earlier) == 0)
		result = glue_change_back(&self->change, &earlier, PyObject_CallNoArgs(close));
	Py_XDECREF(close);
	return result;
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
	Py_XDECREF(self->iterator);
	Py_DECREF(self->iterable);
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
