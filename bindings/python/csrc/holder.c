// SPDX-License-Identifier: MIT
/*
 * Holds a generator or coroutine out of the collector's sight. The collector finalizes the
 * members of a cycle in any order, and would run its `finally` blocks unconfined. The holder
 * reports the generator's references as its own, so that the cycle is still found.
 */

#define Py_LIMITED_API 0x030a0000
#include <Python.h>

#include <stdbool.h>

#include "glue.h"

struct holder {
	PyObject_HEAD
	PyObject *held;
	bool hidden;
};

static PyObject *holder_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	PyObject *held = PyTuple_GetItem(arguments, 0);
	struct holder *self = held ? (struct holder *)PyType_GenericAlloc(type, 0) : NULL;

	if (!self)
		return NULL;
	self->held = Py_NewRef(held);
	self->hidden = PyObject_GC_IsTracked(held);
	if (self->hidden)
		PyObject_GC_UnTrack(held);
	return (PyObject *)self;
}

static int holder_traverse(struct holder *self, visitproc visit, void *arg)
{
	traverseproc traverse;

	Py_VISIT(Py_TYPE((PyObject *)self));
	/*
	 * If the generator has another owner, what it refers to stays alive even when this holder
	 * is collected, so those references must not be reported.
	 */
	if (!self->hidden || Py_REFCNT(self->held) != 1)
		return 0;
	traverse = (traverseproc)PyType_GetSlot(Py_TYPE(self->held), Py_tp_traverse);
	return traverse(self->held, visit, arg);
}

static void holder_dealloc(struct holder *self)
{
	PyTypeObject *type = Py_TYPE((PyObject *)self);

	PyObject_GC_UnTrack(self);
	if (self->hidden)
		PyObject_GC_Track(self->held);
	Py_XDECREF(self->held);
	PyObject_GC_Del(self);
	Py_DECREF(type);
}

static PyObject *holder_get(struct holder *self, void *unused)
{
	return Py_NewRef(self->held ?: Py_None);
}

/* Leaks the generator, so that the rest of its code never runs. */
static PyObject *holder_abandon(PyObject *object, PyObject *unused)
{
	struct holder *self = (struct holder *)object;

	self->hidden = false;
	self->held = NULL;
	return Py_NewRef(Py_None);
}

static PyGetSetDef attributes[] = { { "_held", (getter)holder_get, NULL, NULL, NULL }, { NULL } };
static PyMethodDef methods[] = { { "_abandon", holder_abandon, METH_NOARGS, NULL }, { NULL } };

static PyType_Slot slots[] = {
	{ Py_tp_new, holder_new },
	{ Py_tp_traverse, holder_traverse },
	{ Py_tp_dealloc, holder_dealloc },
	{ Py_tp_getset, attributes },
	{ Py_tp_methods, methods },
	{ 0 },
};

static PyType_Spec spec = {
	.name = "threadbox._native._ffi.Holder",
	.basicsize = sizeof(struct holder),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
	.slots = slots,
};

void glue_export_holder(void)
{
	PyGILState_STATE state = PyGILState_Ensure();
	PyObject *module = PyImport_ImportModule("threadbox._native._ffi");
	PyObject *type = module ? PyType_FromSpec(&spec) : NULL;

	/* A failure cannot go unnoticed, because importing Holder then fails too. */
	if (!type || PyModule_AddObjectRef(module, "Holder", type) < 0)
		PyErr_WriteUnraisable(NULL);
	Py_XDECREF(type);
	Py_XDECREF(module);
	PyGILState_Release(state);
}
