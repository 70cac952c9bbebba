// SPDX-License-Identifier: MIT
/*
 * Stands for a generator or an awaitable after `yield from` or `await`, and hands each of its
 * steps to a runner. This is C because a request takes several steps, and each must be cheap.
 */

#include "module.h"

#include <stddef.h>
#include <structmember.h>

#include "confinement.h"
#include "stepper.h"

PyObject *glue_new_stepper(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	const struct glue_state *state = glue_state_of(type);
	PyObject *run = state ? PyTuple_GetItem(arguments, 1) : NULL;
	struct stepper *self = run ? (struct stepper *)PyType_GenericAlloc(type, 0) : NULL;

	if (self) {
		self->held = Py_NewRef(PyTuple_GetItem(arguments, 0));
		self->run = Py_NewRef(run);
		self->state = state;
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
	const struct glue_state *state = ((struct stepper *)self)->state;
	PyObject *step = PyCFunction_New(&definition, self), *result;

	if (!step)
		return NULL;
	result = PyObject_CallFunctionObjArgs(((struct stepper *)self)->run, step,
					      state->names[method], arguments, NULL);
	Py_DECREF(step);
	return result;
}

struct resumption {
	struct stepper *stepper;
	PyObject *value;
};

static PyObject *send_value(void *data)
{
	const struct resumption *resumption = data;
	struct stepper *self = resumption->stepper;
	PyObject *result;

	self->has_returned = PyIter_Send(self->held, resumption->value, &result) == PYGEN_RETURN;
	return result;
}

/* With one of confine()'s own runners, a step needs no further call. */
static PyObject *resume(struct stepper *self, PyObject *value)
{
	const struct change *change = &((struct runner *)self->run)->change;
	PyObject *result, *stop;

	if (!self->held || !Py_IS_TYPE(self->run, (PyTypeObject *)self->state->runner_type)) {
		PyObject *arguments = PyTuple_Pack(1, value);

		result = arguments ? take_step((PyObject *)self, NAME_SEND, arguments) : NULL;
		Py_XDECREF(arguments);
		return result;
	}
	result = glue_run(change, send_value, &(struct resumption) { self, value });
	if (!result || !self->has_returned)
		return result;
	/* An iterator may end with None without making an exception. */
	stop = result == Py_None ? NULL :
		PyObject_CallFunctionObjArgs(PyExc_StopIteration, result, NULL);
	if (stop)
		PyErr_SetObject(PyExc_StopIteration, stop);
	Py_XDECREF(stop);
	Py_DECREF(result);
	return NULL;
}

static PyObject *stepper_next(struct stepper *self)
{
	return resume(self, Py_None);
}

static PyObject *stepper_send(struct stepper *self, PyObject *value)
{
	PyObject *result = resume(self, value);

	if (!result && !PyErr_Occurred())
		PyErr_SetNone(PyExc_StopIteration);
	return result;
}

static PyObject *stepper_throw(PyObject *self, PyObject *arguments)
{
	return take_step(self, NAME_THROW, arguments);
}

static PyObject *stepper_close(PyObject *self, PyObject *arguments)
{
	return take_step(self, NAME_CLOSE, arguments);
}

static PyMethodDef methods[] = {
	{ "send", (PyCFunction)stepper_send, METH_O, NULL },
	{ "throw", stepper_throw, METH_VARARGS, NULL },
	{ "close", stepper_close, METH_VARARGS, NULL },
	{ NULL },
};

static PyMemberDef members[] = {
	{ "_held", T_OBJECT, offsetof(struct stepper, held), READONLY, NULL },
	{ "_has_returned", T_BOOL, offsetof(struct stepper, has_returned), READONLY, NULL },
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
	struct glue_state *state = PyModule_GetState(module);

	state->stepper_type = glue_add_type(module, &spec, NULL);
	return state->stepper_type ? 0 : -1;
}
