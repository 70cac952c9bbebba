// SPDX-License-Identifier: MIT
/*
 * A stepper that holds its generator or coroutine out of the collector's sight. The collector
 * finalizes the members of a cycle in any order, and would run its `finally` blocks unconfined.
 * The holder reports the generator's references as its own, so that the cycle is still found.
 */

#include "module.h"

#include <stdbool.h>

#include "stepper.h"

struct holder {
	struct stepper stepper;
	bool hidden;
};

static PyObject *holder_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	struct holder *self = (struct holder *)glue_new_stepper(type, arguments, keywords);

	if (!self)
		return NULL;
	self->hidden = PyObject_GC_IsTracked(self->stepper.held);
	if (self->hidden)
		PyObject_GC_UnTrack(self->stepper.held);
	return (PyObject *)self;
}

static int holder_traverse(struct holder *self, visitproc visit, void *arg)
{
	traverseproc traverse;

	Py_VISIT(Py_TYPE((PyObject *)self));
	Py_VISIT(self->stepper.run);
	/*
	 * If the generator has another owner, what it refers to stays alive even when this holder
	 * is collected, so those references must not be reported.
	 */
	if (!self->hidden || Py_REFCNT(self->stepper.held) != 1)
		return 0;
	traverse = (traverseproc)PyType_GetSlot(Py_TYPE(self->stepper.held), Py_tp_traverse);
	return traverse(self->stepper.held, visit, arg);
}

static void let_go(struct holder *self)
{
	if (self->hidden)
		PyObject_GC_Track(self->stepper.held);
	self->hidden = false;
	Py_CLEAR(self->stepper.held);
}

static void holder_dealloc(struct holder *self)
{
	PyObject_GC_UnTrack(self);
	let_go(self);
	glue_free_stepper(&self->stepper);
}

/* Leaks the generator, so that the rest of its code never runs. */
static PyObject *holder_abandon(PyObject *object, PyObject *unused)
{
	struct holder *self = (struct holder *)object;

	self->hidden = false;
	self->stepper.held = NULL;
	return Py_NewRef(Py_None);
}

/* The callback of a released generator's weak reference, which runs before its finalizer. */
static PyObject *on_unreachable(PyObject *details, PyObject *reference)
{
	PyObject *released, *address, *adopt, *held;

	if (!PyArg_UnpackTuple(details, "", 3, 3, &released, &address, &adopt) ||
	    PyDict_DelItem(released, address) < 0)
		return NULL;
	held = PyLong_AsVoidPtr(address);
	/* Without references it is already being freed, by an owner that has dropped it. */
	if (Py_REFCNT(held) == 0)
		return Py_NewRef(Py_None);
	return PyObject_CallFunctionObjArgs(adopt, held, NULL);
}

/*
 * Leaves the generator to its other owners. They may be no more than a cycle through the generator
 * itself, so if the collector finds it unreachable, it is passed to @adopt first.
 */
static PyObject *holder_release(PyObject *object, PyObject *adopt)
{
	static PyMethodDef method = { "on_unreachable", on_unreachable, METH_O, NULL };
	struct holder *self = (struct holder *)object;
	const struct glue_state *state = self->stepper.state;
	PyObject *held = self->stepper.held;
	PyObject *address = held ? PyLong_FromVoidPtr(held) : NULL;
	PyObject *details = address ? PyTuple_Pack(3, state->released, address, adopt) : NULL;
	PyObject *callback = details ? PyCFunction_New(&method, details) : NULL;
	PyObject *reference = callback ? PyWeakref_NewRef(held, callback) : NULL;

	if (reference && PyDict_SetItem(state->released, address, reference) == 0)
		let_go(self);
	Py_XDECREF(reference);
	Py_XDECREF(callback);
	Py_XDECREF(details);
	Py_XDECREF(address);
	return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
	{ "_abandon", holder_abandon, METH_NOARGS, NULL },
	{ "_release", holder_release, METH_O, NULL },
	{ NULL },
};

static PyType_Slot slots[] = {
	{ Py_tp_new, holder_new },
	{ Py_tp_traverse, holder_traverse },
	{ Py_tp_dealloc, holder_dealloc },
	{ Py_tp_methods, methods },
	{ 0 },
};

static PyType_Spec spec = {
	.name = "threadbox._native._glue.Holder",
	.basicsize = sizeof(struct holder),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
	.slots = slots,
};

int glue_add_holder(PyObject *module)
{
	const struct glue_state *state = PyModule_GetState(module);

	return glue_add_type(module, &spec, state->stepper_type) ? 0 : -1;
}
