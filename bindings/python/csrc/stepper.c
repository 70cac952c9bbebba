// SPDX-License-Identifier: MIT
/*
 * Stands for a generator or an awaitable after `yield from` or `await`, and hands each of its
 * steps to a runner. This is C because a request takes several steps, and each must be cheap.
 */

#include "module.h"

#include <stddef.h>
#include <structmember.h>

#include "stepper.h"

PyObject *glue_new_stepper(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	struct stepper *self;
	PyObject *held, *run;

	if (!PyArg_UnpackTuple(arguments, "Stepper", 2, 2, &held, &run))
		return NULL;
	self = (struct stepper *)PyType_GenericAlloc(type, 0);
	if (self) {
		self->held = Py_NewRef(held);
		self->run = Py_NewRef(run);
	}
	return (PyObject *)self;
}

static int stepper_traverse(struct stepper *self, visitproc visit, void *arg)
{
	Py_VISIT(Py_TYPE((PyObject *)self));
	Py_VISIT(self->held);
	Py_VISIT(self->run);
	return 0;
}

void glue_free_stepper(struct stepper *self)
{
	PyTypeObject *type = Py_TYPE((PyObject *)self);

	PyObject_GC_UnTrack(self);
	Py_CLEAR(self->held);
	Py_CLEAR(self->run);
	PyObject_GC_Del(self);
	Py_DECREF(type);
}

/*
 * A runner is given this function, not a bound method of the generator. A traceback keeps the
 * runner's arguments, and must not count as one of the generator's owners.
 */
static PyObject *call_held(PyObject *object, PyObject *const *arguments, Py_ssize_t count)
{
	PyObject *held = ((struct stepper *)object)->held ?: Py_None;
	PyObject *method, *result;

	if (count != 2 || !PyTuple_Check(arguments[1]))
		return PyErr_Format(PyExc_TypeError, "a step takes a method's name and a tuple");
	method = PyObject_GetAttr(held, arguments[0]);
	result = method ? PyObject_Call(method, arguments[1], NULL) : NULL;
	Py_XDECREF(method);
	return result;
}

static PyObject *take_step(PyObject *self, enum glue_name method, PyObject *arguments)
{
	static PyMethodDef definition = { "step", (void *)call_held, METH_FASTCALL, NULL };
	const struct glue_state *state = glue_state_of(self);
	PyObject *step = state ? PyCFunction_New(&definition, self) : NULL, *result;

	if (!step)
		return NULL;
	result = PyObject_CallFunctionObjArgs(((struct stepper *)self)->run, step,
					      state->names[method], arguments, NULL);
	Py_DECREF(step);
	return result;
}

static PyObject *stepper_send(PyObject *self, PyObject *arguments)
{
	return take_step(self, NAME_SEND, arguments);
}

static PyObject *stepper_throw(PyObject *self, PyObject *arguments)
{
	return take_step(self, NAME_THROW, arguments);
}

static PyObject *stepper_close(PyObject *self, PyObject *arguments)
{
	return take_step(self, NAME_CLOSE, arguments);
}

static PyObject *stepper_next(PyObject *self)
{
	PyObject *arguments = PyTuple_Pack(1, Py_None);
	PyObject *result = arguments ? stepper_send(self, arguments) : NULL;

	Py_XDECREF(arguments);
	return result;
}

static PyMethodDef methods[] = {
	{ "send", stepper_send, METH_VARARGS, NULL },
	{ "throw", stepper_throw, METH_VARARGS, NULL },
	{ "close", stepper_close, METH_VARARGS, NULL },
	{ NULL },
};

static PyMemberDef members[] = {
	{ "_held", T_OBJECT, offsetof(struct stepper, held), READONLY, NULL },
	{ NULL },
};

static PyType_Slot slots[] = {
	{ Py_tp_new, glue_new_stepper },
	{ Py_tp_traverse, stepper_traverse },
	{ Py_tp_dealloc, glue_free_stepper },
	{ Py_tp_iter, PyObject_SelfIter },
	{ Py_am_await, PyObject_SelfIter },
	{ Py_tp_iternext, stepper_next },
	{ Py_tp_methods, methods },
	{ Py_tp_members, members },
	{ 0 },
};

static PyType_Spec spec = {
	.name = "threadbox._native._glue.Stepper",
	.basicsize = sizeof(struct stepper),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
	.slots = slots,
};

int glue_add_stepper(PyObject *module)
{
	return glue_add_type(module, &spec, NULL) ? 0 : -1;
}
