// SPDX-License-Identifier: MIT
/* Noticing violations as confined code ends, and passing them to threadbox._violations. */

#include "module.h"

#include <threadbox.h>

#include "layers.h"
#include "violations/notice.h"
#include "violations/stacks.h"

/* The fields are those of threadbox._violations.wording.Taken. */
static PyObject *as_tuple(const struct threadbox_violation *violation)
{
	return Py_BuildValue("yyyyyyKKIbbbbbN", violation->sandbox, violation->promise,
			     violation->operation, violation->target, violation->cure,
			     violation->phrase,
			     (unsigned long long)violation->count,
			     (unsigned long long)violation->identity, violation->lost,
			     violation->refused, violation->cure_removes, violation->is_in_work,
			     violation->is_first, violation->stands_for_more,
			     glue_stack_of(violation->serial));
}

PyObject *glue_take_violations(void)
{
	struct threadbox_violation *violations = threadbox_take_violations();
	PyObject *type, *value, *traceback, *list;

	if (!violations)
		return NULL;
	PyErr_Fetch(&type, &value, &traceback);
	list = PyList_New(0);
	for (const struct threadbox_violation *each = violations; list && each; each = each->next) {
		PyObject *tuple = as_tuple(each);

		if (!tuple || PyList_Append(list, tuple) < 0)
			Py_CLEAR(list);
		Py_XDECREF(tuple);
	}
	if (!list)
		PyErr_WriteUnraisable(NULL);
	glue_forget_stacks();
	threadbox_violations_free(violations);
	PyErr_Restore(type, value, traceback);
	return list;
}

/* Another task or thread of the same piece of work may have left them there. */
static bool has_violations(PyObject *confinement)
{
	for (Py_ssize_t i = 0; confinement && i < Py_SIZE(confinement); i++)
		if (glue_layer_at(confinement, i)->violations)
			return true;
	return false;
}

static PyObject *report(const struct glue_state *state, struct ending ending, PyObject *result)
{
	PyObject *type, *value, *traceback, *done;

	PyErr_Fetch(&type, &value, &traceback);
	PyErr_NormalizeException(&type, &value, &traceback);
	if (traceback)
		PyException_SetTraceback(value, traceback);
	done = PyObject_CallFunctionObjArgs(state->conclude, ending.violations ?: Py_None,
					    ending.in_force, ending.own ?: Py_None,
					    value ?: Py_None, NULL);
	if (done) {
		Py_DECREF(done);
		PyErr_Restore(type, value, traceback);
		return result;
	}
	Py_XDECREF(type);
	Py_XDECREF(value);
	Py_XDECREF(traceback);
	Py_XDECREF(result);
	return NULL;
}

PyObject *glue_conclude(const struct glue_state *state, struct ending ending, PyObject *result)
{
	/* The interpreter empties modules before its last finalizers run. */
	if ((ending.violations || has_violations(ending.own)) && state->conclude &&
	    Py_IsInitialized())
		result = report(state, ending, result);
	Py_XDECREF(ending.violations);
	return result;
}

int glue_notice(const struct glue_state *state, PyObject *confinement)
{
	PyObject *result;

	if (!threadbox_has_violations())
		return 0;
	result = glue_conclude(state, (struct ending) { confinement, NULL, glue_take_violations() },
			       Py_NewRef(Py_None));
	Py_XDECREF(result);
	return result ? 0 : -1;
}

void glue_notice_quietly(const struct glue_state *state, PyObject *confinement)
{
	PyObject *violations = threadbox_has_violations() ? glue_take_violations() : NULL;

	if (violations && state->collect && Py_IsInitialized()) {
		Py_XDECREF(PyObject_CallFunctionObjArgs(state->collect, violations, confinement,
							NULL));
		if (PyErr_Occurred())
			PyErr_WriteUnraisable(state->collect);
	}
	Py_XDECREF(violations);
}

static PyObject *take_violations(PyObject *module, PyObject *unused)
{
	return glue_take_violations() ?: Py_NewRef(Py_None);
}

static PyObject *on_violations(PyObject *module, PyObject *arguments)
{
	struct glue_state *state = PyModule_GetState(module);
	PyObject *collect, *conclude;

	if (!PyArg_UnpackTuple(arguments, "on_violations", 2, 2, &collect, &conclude))
		return NULL;
	Py_XDECREF(state->collect);
	Py_XDECREF(state->conclude);
	state->collect = Py_NewRef(collect);
	state->conclude = Py_NewRef(conclude);
	return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
	{ "take_violations", take_violations, METH_NOARGS, NULL },
	{ "on_violations", on_violations, METH_VARARGS, NULL },
	{ NULL },
};

int glue_add_notice(PyObject *module)
{
	return PyModule_AddFunctions(module, functions);
}
