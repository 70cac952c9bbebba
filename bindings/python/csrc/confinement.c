// SPDX-License-Identifier: MIT
/*
 * Runs a function under a confinement. This is C so that Ctrl-C cannot fall between entering a
 * layer and leaving it.
 *
 * While the function runs, a context variable carries the confinement too, because a copy of the
 * context is all that asyncio keeps of the code that made a task or added a callback.
 */

#include "module.h"

#include <stdbool.h>

#include "layers.h"

static _Thread_local bool has_called_hook;

static int call_thread_hook(const struct glue_state *state)
{
	PyObject *result;

	if (!state->thread_hook || has_called_hook)
		return 0;
	result = PyObject_CallNoArgs(state->thread_hook);
	has_called_hook = result;
	Py_XDECREF(result);
	return result ? 0 : -1;
}

/* Returns what uncarry() needs, or NULL. */
static PyObject *carry(const struct glue_state *state, PyObject *confinement)
{
	PyObject *carried = PyObject_CallNoArgs(state->get_carried);

	if (!carried)
		return NULL;
	Py_DECREF(carried);
	if (carried == confinement)
		return Py_NewRef(Py_None);
	return PyObject_CallFunctionObjArgs(state->set_carried, confinement, NULL);
}

static int uncarry(const struct glue_state *state, PyObject *token)
{
	PyObject *result;

	if (token == Py_None)
		return 0;
	result = PyObject_CallFunctionObjArgs(state->reset_carried, token, NULL);
	Py_XDECREF(result);
	return result ? 0 : -1;
}

/* Undoes the call's changes. If that fails, its error replaces the call's result or exception. */
static PyObject *finish(const struct glue_state *state, PyObject *earlier, PyObject *token,
			PyObject *result)
{
	PyObject *type, *value, *traceback;

	PyErr_Fetch(&type, &value, &traceback);
	if (glue_return_to(state, earlier) == 0 && (!token || uncarry(state, token) == 0)) {
		PyErr_Restore(type, value, traceback);
		return result;
	}
	Py_XDECREF(result);
	Py_XDECREF(type);
	Py_XDECREF(value);
	Py_XDECREF(traceback);
	return NULL;
}

/* @arguments holds a confinement, a function, and the function's own arguments. */
static PyObject *run(PyObject *module, PyObject *arguments, PyObject *keywords, bool adds)
{
	const struct glue_state *state = PyModule_GetState(module);
	PyObject *function = PyTuple_GetItem(arguments, 1);
	PyObject *given = function ? PyTuple_GetItem(arguments, 0) : NULL;
	PyObject *earlier, *target, *rest, *result = NULL;

	if (!given || glue_check_confinement(state, given) < 0 || call_thread_hook(state) < 0)
		return NULL;
	earlier = glue_in_force();
	target = adds ? glue_combine(earlier, given) : Py_NewRef(given);
	rest = target ? PyTuple_GetSlice(arguments, 2, Py_SIZE(arguments)) : NULL;
	if (rest && glue_move_to(state, target) == 0) {
		PyObject *token = carry(state, target);

		result = token ? PyObject_Call(function, rest, keywords) : NULL;
		result = finish(state, earlier, token, result);
		Py_XDECREF(token);
	}
	Py_XDECREF(rest);
	Py_XDECREF(target);
	Py_DECREF(earlier);
	return result;
}

static PyObject *run_within(PyObject *module, PyObject *arguments, PyObject *keywords)
{
	return run(module, arguments, keywords, true);
}

static PyObject *run_as(PyObject *module, PyObject *arguments, PyObject *keywords)
{
	return run(module, arguments, keywords, false);
}

/* Code that a library calls in a copied context belongs to the work that the copy came from. */
static PyObject *current_confinement(PyObject *module, PyObject *unused)
{
	const struct glue_state *state = PyModule_GetState(module);
	PyObject *in_force = glue_in_force();

	if (Py_SIZE(in_force))
		return in_force;
	Py_DECREF(in_force);
	return PyObject_CallNoArgs(state->get_carried);
}

static PyObject *on_each_thread(PyObject *module, PyObject *hook)
{
	struct glue_state *state = PyModule_GetState(module);

	Py_XDECREF(state->thread_hook);
	state->thread_hook = Py_NewRef(hook);
	return call_thread_hook(state) < 0 ? NULL : Py_NewRef(Py_None);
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
	{ "run_within", (void *)run_within, METH_VARARGS | METH_KEYWORDS, NULL },
	{ "run_as", (void *)run_as, METH_VARARGS | METH_KEYWORDS, NULL },
	{ "current_confinement", current_confinement, METH_NOARGS, NULL },
	{ "on_each_thread", on_each_thread, METH_O, NULL },
	{ "on_switch", on_switch, METH_VARARGS, NULL },
	{ NULL },
};

int glue_add_confinement(PyObject *module)
{
	struct glue_state *state = PyModule_GetState(module);
	PyObject *library = PyImport_ImportModule("contextvars");
	PyObject *type = library ? PyObject_GetAttrString(library, "ContextVar") : NULL;
	PyObject *name = type ? Py_BuildValue("(s)", "threadbox") : NULL;
	PyObject *options = name ? Py_BuildValue("{s()}", "default") : NULL;
	PyObject *variable = options ? PyObject_Call(type, name, options) : NULL;
	int result = PyModule_AddObjectRef(module, "CARRIED", variable);

	if (result == 0 && (!(state->get_carried = PyObject_GetAttrString(variable, "get")) ||
			    !(state->set_carried = PyObject_GetAttrString(variable, "set")) ||
			    !(state->reset_carried = PyObject_GetAttrString(variable, "reset"))))
		result = -1;
	Py_XDECREF(variable);
	Py_XDECREF(options);
	Py_XDECREF(name);
	Py_XDECREF(type);
	Py_XDECREF(library);
	return result < 0 ? -1 : PyModule_AddFunctions(module, functions);
}
