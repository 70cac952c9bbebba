// SPDX-License-Identifier: MIT
/*
 * The module threadbox._native._glue, which holds all that uses the interpreter's C interface.
 * It shares a file with cffi's module, so that both use one copy of libthreadbox.
 */

#include "module.h"

#include <errno.h>
#include <string.h>
#include <threadbox.h>

const struct glue_state *glue_state_of(PyTypeObject *type)
{
	PyTypeObject *base;

	while ((base = PyType_GetSlot(type, Py_tp_base)) != &PyBaseObject_Type)
		type = base;
	return PyType_GetModuleState(type);
}

int glue_fail(const struct glue_state *state, int code, const char *message)
{
	PyObject *error = PyObject_CallFunction(state->error_for, "iy", code, message);

	if (error)
		PyErr_SetObject((PyObject *)Py_TYPE(error), error);
	Py_XDECREF(error);
	return -1;
}

int glue_fail_as_library(const struct glue_state *state)
{
	int code = errno;

	return glue_fail(state, code, threadbox_error());
}

PyObject *glue_add_type(PyObject *module, PyType_Spec *spec, PyObject *base)
{
	PyObject *type = PyType_FromModuleAndSpec(module, spec, base);
	int result = type ? PyModule_AddType(module, (PyTypeObject *)type) : -1;

	Py_XDECREF(type);
	return result < 0 ? NULL : type;
}

/*
 * This callback is in C because a Python one would receive a pending Ctrl-C, and the garbage
 * collector would then drop the exception.
 */
static PyObject *on_collection(PyObject *module, PyObject *arguments)
{
	const char *phase;
	PyObject *details;

	if (!PyArg_ParseTuple(arguments, "sO", &phase, &details))
		return NULL;
	threadbox_collecting(strcmp(phase, "start") == 0);
	return Py_NewRef(Py_None);
}

static void free_policy(PyObject *capsule)
{
	threadbox_policy_free(PyCapsule_GetPointer(capsule, NULL));
}

/*
 * Returns an object that frees the policy when it is itself freed. ffi.gc() would free it in a
 * finalizer, while the other finalizers of the same garbage can still enter it.
 */
static PyObject *own_policy(PyObject *module, PyObject *address)
{
	void *policy = PyLong_AsVoidPtr(address);

	return PyErr_Occurred() ? NULL : PyCapsule_New(policy, NULL, free_policy);
}

static const char *const names[NAME_COUNT] = {
	[NAME_SCOPES] = "threadbox.scopes",
	[NAME_PREPARE] = "_prepare",
	[NAME_SEND] = "send",
	[NAME_THROW] = "throw",
	[NAME_CLOSE] = "close",
	[NAME_CONFINEMENT] = "_threadbox_confinement",
	[NAME_CONTEXT] = "context",
	[NAME_FILELIKE] = "filelike",
	[NAME_SEAT] = "threadbox.seat",
};

/* Stepper comes before Holder, which extends it. */
static int (*const parts[])(PyObject *module) = {
	glue_add_call, glue_add_scopes, glue_add_wake, glue_add_layer, glue_add_confinement,
	glue_add_stepper, glue_add_holder, glue_add_body, glue_add_gate, glue_add_greenlets,
	glue_add_workers, glue_add_notice, glue_add_stacks,
};

static int fill_module(PyObject *module)
{
	struct glue_state *state = PyModule_GetState(module);
	PyObject *errors = PyImport_ImportModule("threadbox._native.errors");

	state->error_for = errors ? PyObject_GetAttrString(errors, "error_for") : NULL;
	Py_XDECREF(errors);
	if (!state->error_for)
		return -1;
	for (int i = 0; i < NAME_COUNT; i++) {
		state->names[i] = PyUnicode_InternFromString(names[i]);
		if (!state->names[i])
			return -1;
	}
	state->released = PyDict_New();
	if (!state->released)
		return -1;
	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
		if (parts[i](module) < 0)
			return -1;
	return 0;
}

/* The state is not shown to the collector, which would clear it while finalizers still need it. */
static void free_module(void *module)
{
	struct glue_state *state = PyModule_GetState(module);

	Py_CLEAR(state->error_for);
	for (int i = 0; i < NAME_COUNT; i++)
		Py_CLEAR(state->names[i]);
	Py_CLEAR(state->released);
	Py_CLEAR(state->carried);
	Py_CLEAR(state->get_carried);
	Py_CLEAR(state->set_carried);
	Py_CLEAR(state->reset_carried);
	Py_CLEAR(state->thread_hook);
	Py_CLEAR(state->collect);
	Py_CLEAR(state->conclude);
}

static PyMethodDef functions[] = {
	{ "on_collection", on_collection, METH_VARARGS, NULL },
	{ "own_policy", own_policy, METH_O, NULL },
	{ NULL },
};

static PyModuleDef_Slot slots[] = { { Py_mod_exec, fill_module }, { 0 } };

static PyModuleDef definition = {
	PyModuleDef_HEAD_INIT,
	.m_name = "threadbox._native._glue",
	.m_size = sizeof(struct glue_state),
	.m_methods = functions,
	.m_slots = slots,
	.m_free = free_module,
};

PyMODINIT_FUNC PyInit__glue(void)
{
	return PyModuleDef_Init(&definition);
}
