// SPDX-License-Identifier: MIT
/* Keeps each confinement with its greenlet. */

#include "module.h"

#include "layers.h"
#include "violations/notice.h"

/*
 * Greenlets may share one context, as SQLAlchemy's do with their task. What it carries must then
 * change with the thread's confinement.
 */
static int carry_across(const struct glue_state *state, PyObject *origin, PyObject *target,
			PyObject *confinement)
{
	PyObject *theirs = PyObject_GetAttrString(origin, "gr_context");
	PyObject *ours = theirs ? PyObject_GetAttrString(target, "gr_context") : NULL;
	PyObject *result = Py_XNewRef(ours);

	if (ours && ours != Py_None && ours == theirs) {
		Py_DECREF(result);
		result = PyObject_CallFunctionObjArgs(state->set_carried, confinement, NULL);
	}
	Py_XDECREF(theirs);
	Py_XDECREF(ours);
	Py_XDECREF(result);
	return result ? 0 : -1;
}

/* Gives the thread the confinement that the greenlet @target had when it was last left. */
static int follow_switch(const struct glue_state *state, PyObject *origin, PyObject *target)
{
	PyObject *name = state->names[NAME_CONFINEMENT], *in_force = glue_in_force(), *saved;
	int result = PyObject_SetAttr(origin, name, in_force);

	saved = result < 0 ? NULL : PyObject_GetAttr(target, name);
	if (!saved && result == 0) {
		PyErr_Clear();
		/* A new greenlet has no frames. Any other was left before tracing began. */
		saved = PyEval_GetFrame() ? PyTuple_New(0) : Py_NewRef(in_force);
	}
	if (!saved || glue_check_confinement(state, saved) < 0 || glue_return_to(state, saved) < 0)
		result = -1;
	else if (saved != in_force)
		result = carry_across(state, origin, target, saved);
	if (result == 0)
		glue_notice_quietly(state, in_force);
	Py_XDECREF(saved);
	Py_DECREF(in_force);
	return result;
}

/*
 * This is a tracer for greenlet, with the earlier tracer or None as an extra first argument.
 * greenlet drops a tracer that raises, as one written in Python would on Ctrl-C.
 */
static PyObject *on_switch(PyObject *module, PyObject *arguments)
{
	PyObject *earlier_tracer, *event, *pair, *origin, *target, *result;

	if (!PyArg_UnpackTuple(arguments, "on_switch", 3, 3, &earlier_tracer, &event, &pair) ||
	    !PyArg_UnpackTuple(pair, "on_switch", 2, 2, &origin, &target))
		return NULL;
	if (follow_switch(PyModule_GetState(module), origin, target) < 0)
		Py_FatalError("threadbox: a greenlet cannot be given its own sandbox");
	if (earlier_tracer != Py_None) {
		result = PyObject_CallFunctionObjArgs(earlier_tracer, event, pair, NULL);
		if (!result)
			PyErr_WriteUnraisable(earlier_tracer);
		Py_XDECREF(result);
	}
	return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
	{ "on_switch", on_switch, METH_VARARGS, NULL },
	{ NULL },
};

int glue_add_greenlets(PyObject *module)
{
	return PyModule_AddFunctions(module, functions);
}
