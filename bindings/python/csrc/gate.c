// SPDX-License-Identifier: MIT
/*
 * A method with two versions: a library's own, and a wrapper that follows confined work. A server
 * calls such methods several times for each request, so unconfined callers skip the wrapper.
 */

#include "module.h"

#include <stddef.h>
#include <structmember.h>

#include "confinement.h"

struct gate {
	PyObject_HEAD
	PyObject *original;
	PyObject *wrapper;
	/* types.MethodType, which the stable ABI lacks. */
	PyObject *bind;
	PyObject *weak_references;
};

static PyObject *gate_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	PyObject *original, *wrapper, *bind;
	struct gate *self;

	if (!PyArg_UnpackTuple(arguments, "Gate", 3, 3, &original, &wrapper, &bind))
		return NULL;
	self = (struct gate *)PyType_GenericAlloc(type, 0);
	if (self) {
		self->original = Py_NewRef(original);
		self->wrapper = Py_NewRef(wrapper);
		self->bind = Py_NewRef(bind);
	}
	return (PyObject *)self;
}

/* Says whether the caller, or a `context` that it passes, has a confinement. -1 is an error. */
static int concerns_work(const struct glue_state *state, PyObject *keywords)
{
	PyObject *context = keywords ? PyDict_GetItem(keywords, state->names[NAME_CONTEXT]) : NULL;
	PyObject *confinement = glue_current_confinement(state);
	int result = confinement ? PyObject_IsTrue(confinement) : -1;

	Py_XDECREF(confinement);
	if (result || !context || context == Py_None)
		return result;
	return PySequence_Contains(context, state->carried);
}

static PyObject *gate_call(struct gate *self, PyObject *arguments, PyObject *keywords)
{
	int follows = concerns_work(PyType_GetModuleState(Py_TYPE((PyObject *)self)), keywords);

	if (follows < 0)
		return NULL;
	return PyObject_Call(follows ? self->wrapper : self->original, arguments, keywords);
}

static PyObject *gate_get(struct gate *self, PyObject *instance, PyObject *type)
{
	if (!instance || instance == Py_None)
		return Py_NewRef((PyObject *)self);
	return PyObject_CallFunctionObjArgs(self->bind, self, instance, NULL);
}

/* Other libraries wrap these methods too, and ask for their names and signatures. */
static PyObject *gate_attribute(struct gate *self, PyObject *name)
{
	PyObject *value = PyObject_GenericGetAttr((PyObject *)self, name);

	if (value || !PyErr_ExceptionMatches(PyExc_AttributeError))
		return value;
	PyErr_Clear();
	return PyObject_GetAttr(self->wrapper, name);
}

/* With this, isinstance() takes the gate for a function, which unittest.mock relies on. */
static PyObject *gate_class(struct gate *self, void *unused)
{
	return PyObject_Type(self->wrapper);
}

static void gate_dealloc(struct gate *self)
{
	PyTypeObject *type = Py_TYPE((PyObject *)self);

	if (self->weak_references)
		PyObject_ClearWeakRefs((PyObject *)self);
	Py_DECREF(self->original);
	Py_DECREF(self->wrapper);
	Py_DECREF(self->bind);
	PyObject_Free(self);
	Py_DECREF(type);
}

static PyGetSetDef attributes[] = { { "__class__", (getter)gate_class }, { NULL } };

static PyMemberDef members[] = {
	{ "__weaklistoffset__", T_PYSSIZET, offsetof(struct gate, weak_references), READONLY,
	  NULL },
	{ NULL },
};

static PyType_Slot slots[] = {
	{ Py_tp_members, members },
	{ Py_tp_getset, attributes },
	{ Py_tp_new, gate_new },
	{ Py_tp_call, gate_call },
	{ Py_tp_descr_get, gate_get },
	{ Py_tp_getattro, gate_attribute },
	{ Py_tp_dealloc, gate_dealloc },
	{ 0 },
};

static PyType_Spec spec = {
	.name = "threadbox._native._glue.Gate",
	.basicsize = sizeof(struct gate),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_IMMUTABLETYPE,
	.slots = slots,
};

int glue_add_gate(PyObject *module)
{
	return glue_add_type(module, &spec, NULL) ? 0 : -1;
}
