// SPDX-License-Identifier: MIT
/*
 * Runs a function under a confinement. This is C so that Ctrl-C cannot fall between entering a
 * layer and leaving it.
 *
 * While the function runs, a context variable carries the confinement too, because a copy of the
 * context is all that asyncio keeps of the code that made a task or added a callback.
 */

#include "module.h"

#include <threadbox.h>

#include "confinement.h"
#include "layers.h"
#include "violations/notice.h"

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

int glue_change(const struct change *change, struct earlier *earlier)
{
	const struct glue_state *state = change->state;
	PyObject *target;

	if (call_thread_hook(state) < 0)
		return -1;
	earlier->confinement = glue_in_force();
	target = change->adds ? glue_combine(earlier->confinement, change->confinement) :
				Py_NewRef(change->confinement);
	if (!target || glue_move_to(state, target) < 0) {
		Py_XDECREF(target);
		Py_DECREF(earlier->confinement);
		return -1;
	}
	earlier->token = change->carries ? carry(state, target) : Py_NewRef(Py_None);
	Py_DECREF(target);
	if (earlier->token && glue_notice(state, earlier->confinement) == 0)
		return 0;
	glue_change_back(change, earlier, NULL);
	return -1;
}

/* A call that is nested in one with the same policy leaves no step, and so hears of nothing. */
static bool may_have_violations(const PyObject *error_type)
{
	return threadbox_has_violations() || (error_type && error_type != PyExc_StopIteration);
}

PyObject *glue_change_back(const struct change *change, struct earlier *earlier, PyObject *result)
{
	PyObject *type = NULL, *value = NULL, *traceback = NULL;
	struct ending ending = { glue_in_force(), change->confinement };
	int undone;

	if (!result)
		PyErr_Fetch(&type, &value, &traceback);
	undone = glue_return_to(change->state, earlier->confinement);
	if (undone == 0 && earlier->token)
		undone = uncarry(change->state, earlier->token);
	Py_DECREF(earlier->confinement);
	Py_XDECREF(earlier->token);
	if (may_have_violations(type))
		ending.violations = glue_take_violations();
	if (undone < 0) {
		Py_CLEAR(result);
		Py_XDECREF(type);
		Py_XDECREF(value);
		Py_XDECREF(traceback);
	} else if (type) {
		PyErr_Restore(type, value, traceback);
	}
	result = glue_conclude(change->state, ending, result);
	Py_DECREF(ending.in_force);
	return result;
}

struct invocation {
	PyObject *function, *arguments, *keywords;
};

static PyObject *invoke(void *data)
{
	const struct invocation *invocation = data;

	return PyObject_Call(invocation->function, invocation->arguments, invocation->keywords);
}

/* The function to call is at @index of @arguments, and its own arguments follow it. */
static PyObject *call(const struct change *change, PyObject *arguments, Py_ssize_t index,
		      PyObject *keywords)
{
	PyObject *function = PyTuple_GetItem(arguments, index), *rest, *result = NULL;

	rest = function ? PyTuple_GetSlice(arguments, index + 1, Py_SIZE(arguments)) : NULL;
	if (rest)
		result = glue_run(change, invoke, &(struct invocation){ function, rest, keywords });
	Py_XDECREF(rest);
	return result;
}

static PyObject *run(PyObject *module, PyObject *arguments, PyObject *keywords, bool adds)
{
	struct change change = {
		.state = PyModule_GetState(module),
		.confinement = PyTuple_GetItem(arguments, 0),
		.adds = adds,
		.carries = true,
	};

	if (!change.confinement || glue_check_confinement(change.state, change.confinement) < 0)
		return NULL;
	return call(&change, arguments, 1, keywords);
}

static PyObject *run_within(PyObject *module, PyObject *arguments, PyObject *keywords)
{
	return run(module, arguments, keywords, true);
}

static PyObject *run_as(PyObject *module, PyObject *arguments, PyObject *keywords)
{
	return run(module, arguments, keywords, false);
}

/* A runner is run_within() or run_as() with its confinement. A stepper uses it without a call. */
static PyObject *new_runner(PyObject *module, PyObject *confinement, bool adds)
{
	const struct glue_state *state = PyModule_GetState(module);
	struct runner *self;

	if (glue_check_confinement(state, confinement) < 0)
		return NULL;
	self = PyObject_New(struct runner, (PyTypeObject *)state->runner_type);
	if (self)
		self->change = (struct change) { state, Py_NewRef(confinement), adds, true };
	return (PyObject *)self;
}

static PyObject *runner_within(PyObject *module, PyObject *confinement)
{
	return new_runner(module, confinement, true);
}

static PyObject *runner_as(PyObject *module, PyObject *confinement)
{
	return new_runner(module, confinement, false);
}

static PyObject *runner_call(struct runner *self, PyObject *arguments, PyObject *keywords)
{
	return call(&self->change, arguments, 0, keywords);
}

static void runner_dealloc(struct runner *self)
{
	PyTypeObject *type = Py_TYPE((PyObject *)self);

	Py_DECREF(self->change.confinement);
	PyObject_Free(self);
	Py_DECREF(type);
}

/* Code that a library calls in a copied context belongs to the work that the copy came from. */
PyObject *glue_current_confinement(const struct glue_state *state)
{
	PyObject *in_force = glue_in_force();

	if (Py_SIZE(in_force))
		return in_force;
	Py_DECREF(in_force);
	return PyObject_CallNoArgs(state->get_carried);
}

static PyObject *current_confinement(PyObject *module, PyObject *unused)
{
	return glue_current_confinement(PyModule_GetState(module));
}

/* In a child of fork(), leaving a step only forgets it. */
static PyObject *keep_only(PyObject *module, PyObject *confinement)
{
	const struct glue_state *state = PyModule_GetState(module);

	if (glue_check_confinement(state, confinement) < 0 || glue_move_to(state, confinement) < 0)
		return NULL;
	return PyObject_CallFunctionObjArgs(state->set_carried, confinement, NULL);
}

static PyObject *on_each_thread(PyObject *module, PyObject *hook)
{
	struct glue_state *state = PyModule_GetState(module);

	Py_XDECREF(state->thread_hook);
	state->thread_hook = Py_NewRef(hook);
	return call_thread_hook(state) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyType_Slot runner_slots[] = {
	{ Py_tp_call, runner_call },
	{ Py_tp_dealloc, runner_dealloc },
	{ 0 },
};

static PyType_Spec runner_spec = {
	.name = "threadbox._native._glue.Runner",
	.basicsize = sizeof(struct runner),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = runner_slots,
};

static PyMethodDef functions[] = {
	{ "run_within", (void *)run_within, METH_VARARGS | METH_KEYWORDS, NULL },
	{ "run_as", (void *)run_as, METH_VARARGS | METH_KEYWORDS, NULL },
	{ "runner_within", runner_within, METH_O, NULL },
	{ "runner_as", runner_as, METH_O, NULL },
	{ "current_confinement", current_confinement, METH_NOARGS, NULL },
	{ "keep_only", keep_only, METH_O, NULL },
	{ "on_each_thread", on_each_thread, METH_O, NULL },
	{ NULL },
};

static int add_variable(PyObject *module)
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
	state->carried = variable;
	Py_XDECREF(options);
	Py_XDECREF(name);
	Py_XDECREF(type);
	Py_XDECREF(library);
	return result;
}

int glue_add_confinement(PyObject *module)
{
	struct glue_state *state = PyModule_GetState(module);

	if (add_variable(module) < 0)
		return -1;
	state->runner_type = glue_add_type(module, &runner_spec, NULL);
	return state->runner_type ? PyModule_AddFunctions(module, functions) : -1;
}
