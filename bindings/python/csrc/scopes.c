// SPDX-License-Identifier: MIT
/*
 * Entering and leaving scopes. This is C so that no token is ever a Python value, and
 * because Ctrl-C can interrupt Python code between any two lines, stranding the thread.
 */

#include "module.h"

#include <errno.h>
#include <threadbox.h>

#include "layers.h"
#include "violations/notice.h"

/*
 * Each thread has a list of its open scopes, innermost last. Each entry is a tuple with these
 * fields.
 */
enum { OWNER, FRAME, KEY };

/*
 * Returns the calling thread's list of open scopes. The reference is borrowed from the thread's
 * state, which frees the list when the thread ends.
 */
static PyObject *open_scopes(const struct glue_state *state)
{
	PyObject *locals = PyThreadState_GetDict(), *stack;
	int result;

	if (!locals)
		return PyErr_NoMemory();
	stack = PyDict_GetItem(locals, state->names[NAME_SCOPES]);
	if (stack)
		return stack;
	stack = PyList_New(0);
	result = stack ? PyDict_SetItem(locals, state->names[NAME_SCOPES], stack) : -1;
	Py_XDECREF(stack);
	return result < 0 ? NULL : stack;
}

static PyObject *innermost(PyObject *stack)
{
	Py_ssize_t depth = PyList_Size(stack);

	return depth ? PyList_GetItem(stack, depth - 1) : NULL;
}

static void free_key(PyObject *capsule)
{
	PyMem_Free(PyCapsule_GetPointer(capsule, NULL));
}

static void pop(PyObject *stack)
{
	Py_ssize_t depth = PyList_Size(stack);

	PyList_SetSlice(stack, depth - 1, depth, NULL);
}

/* Does everything that can fail first, so that an error never leaves the thread confined. */
static int enter(const struct glue_state *state, PyObject *stack, PyObject *address,
		 PyObject *owner, PyObject *frame)
{
	struct threadbox_policy *policy = PyLong_AsVoidPtr(address);
	struct threadbox_scope *key;
	PyObject *capsule, *entry;
	int result;

	if (PyErr_Occurred())
		return -1;
	key = PyMem_Malloc(sizeof(*key));
	capsule = key ? PyCapsule_New(key, NULL, free_key) : PyErr_NoMemory();
	if (!capsule) {
		PyMem_Free(key);
		return -1;
	}
	entry = PyTuple_Pack(3, owner, frame, capsule);
	result = entry ? PyList_Append(stack, entry) : -1;
	if (result == 0 && threadbox_scope_enter(policy, key) < 0) {
		result = glue_fail_as_library(state);
		pop(stack);
	}
	Py_XDECREF(entry);
	Py_DECREF(capsule);
	return result;
}

static int leave(const struct glue_state *state, PyObject *stack)
{
	PyObject *capsule = PyTuple_GetItem(innermost(stack), KEY);
	int result = threadbox_scope_leave(PyCapsule_GetPointer(capsule, NULL));

	if (result < 0)
		glue_fail_as_library(state);
	pop(stack);
	return result;
}

static PyObject *calling_frame(void)
{
	return (PyObject *)PyEval_GetFrame() ?: Py_None;
}

static PyObject *enter_for(PyObject *self, PyObject *frame)
{
	const struct glue_state *state = glue_state_of(Py_TYPE(self));
	PyObject *stack = state ? open_scopes(state) : NULL, *address;
	int result;

	if (!stack)
		return NULL;
	address = PyObject_CallMethodObjArgs(self, state->names[NAME_PREPARE], frame, NULL);
	if (!address)
		return NULL;
	result = enter(state, stack, address, self, frame);
	Py_DECREF(address);
	return result < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *block_enter(PyObject *self, PyObject *unused)
{
	return enter_for(self, calling_frame());
}

static int check_leaver(const struct glue_state *state, PyObject *self, PyObject *entry)
{
	PyObject *frame = calling_frame(), *entered, *checked;

	if (!entry || PyTuple_GetItem(entry, OWNER) != self)
		return glue_fail(state, EPERM, "this is not the thread's innermost scope: leave "
				 "scopes innermost first, on the thread that entered them");
	entered = PyTuple_GetItem(entry, FRAME);
	if (entered == frame)
		return 0;
	checked = PyObject_CallMethod(self, "_check_leaver", "OO", entered, frame);
	Py_XDECREF(checked);
	return checked ? 0 : -1;
}

static PyObject *block_exit(PyObject *self, PyObject *exception)
{
	const struct glue_state *state = glue_state_of(Py_TYPE(self));
	PyObject *stack = state ? open_scopes(state) : NULL;

	if (!stack || check_leaver(state, self, innermost(stack)) < 0 || leave(state, stack) < 0)
		return NULL;
	return Py_NewRef(Py_None);
}

static PyObject *call_in_scope(PyObject *module, PyObject *arguments)
{
	const struct glue_state *state = PyModule_GetState(module);
	PyObject *address, *function, *args, *kwargs = NULL, *stack = open_scopes(state);
	PyObject *entry, *result, *type, *value, *traceback;
	int left;

	if (!stack || !PyArg_ParseTuple(arguments, "OOO!|O!", &address, &function, &PyTuple_Type,
					&args, &PyDict_Type, &kwargs))
		return NULL;
	if (enter(state, stack, address, Py_None, Py_None) < 0)
		return NULL;
	entry = innermost(stack);
	result = PyObject_Call(function, args, kwargs);
	PyErr_Fetch(&type, &value, &traceback);
	if (innermost(stack) == entry)
		left = leave(state, stack);
	else
		left = glue_fail(state, EPERM, "this thread stays confined, because the function "
				 "left a scope of its own open: leave it before returning or "
				 "suspending");
	if (left == 0) {
		struct ending ending = { glue_in_force(), NULL, glue_take_violations() };

		PyErr_Restore(type, value, traceback);
		result = glue_conclude(state, ending, result);
		Py_DECREF(ending.in_force);
		return result;
	}
	Py_XDECREF(result);
	Py_XDECREF(type);
	Py_XDECREF(value);
	Py_XDECREF(traceback);
	return NULL;
}

static PyMethodDef block_methods[] = {
	{ "__enter__", block_enter, METH_NOARGS, NULL },
	{ "__exit__", block_exit, METH_VARARGS, NULL },
	{ NULL },
};

static PyType_Slot block_slots[] = {
	{ Py_tp_methods, block_methods },
	/* Scope.__enter__ says why this is an operator. */
	{ Py_nb_matrix_multiply, enter_for },
	{ 0 },
};

static PyType_Spec block_spec = {
	.name = "threadbox._native._glue.Block",
	.basicsize = sizeof(PyObject),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.slots = block_slots,
};

static PyMethodDef functions[] = {
	{ "call_in_scope", call_in_scope, METH_VARARGS, NULL },
	{ NULL },
};

int glue_add_scopes(PyObject *module)
{
	if (!glue_add_type(module, &block_spec, NULL))
		return -1;
	return PyModule_AddFunctions(module, functions);
}
