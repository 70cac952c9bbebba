// SPDX-License-Identifier: MIT
/*
 * One call of a function, which a caller makes and another thread runs. This is C so that an
 * exception sent to that thread is raised inside the function or not at all.
 */

#include "module.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <structmember.h>
#include <sys/syscall.h>
#include <threadbox.h>
#include <unistd.h>

#include "violations/notice.h"

struct call {
	PyObject_HEAD
	unsigned long caller;
	/* The thread that runs the function, as the interpreter and as the kernel name it. */
	unsigned long thread;
	long native_id;
	/* What glue_take_violations() returned as the function ended. */
	PyObject *violations;
	char running;
	char started;
	char cancelled;
};

static PyObject *call_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	struct call *self = (struct call *)PyType_GenericAlloc(type, 0);

	if (self)
		self->caller = PyThread_get_thread_ident();
	return (PyObject *)self;
}

PyObject *glue_running_call(const struct glue_state *state, unsigned long thread, long native_id)
{
	struct call *self = (struct call *)call_new((PyTypeObject *)state->call_type, NULL, NULL);

	if (self) {
		self->thread = thread;
		self->native_id = native_id;
		self->started = self->running = true;
	}
	return (PyObject *)self;
}

void glue_end_call(PyObject *object)
{
	struct call *self = (struct call *)object;

	self->running = false;
	if (self->cancelled)
		PyThreadState_SetAsyncExc(self->thread, NULL);
}

/* Confines this thread for good, and calls the function. A cancelled call returns None. */
static PyObject *call_run(PyObject *object, PyObject *arguments)
{
	const struct glue_state *state = PyType_GetModuleState(Py_TYPE(object));
	struct call *self = (struct call *)object;
	PyObject *address, *function, *args, *kwargs, *result;
	struct threadbox_policy *policy;
	PyThreadState *saved;
	int applied;

	if (!PyArg_ParseTuple(arguments, "OOO!O!", &address, &function, &PyTuple_Type, &args,
			      &PyDict_Type, &kwargs))
		return NULL;
	policy = PyLong_AsVoidPtr(address);
	if (PyErr_Occurred())
		return NULL;
	self->thread = PyThread_get_thread_ident();
	if (self->thread == self->caller) {
		glue_fail(state, EOPNOTSUPP,
			  "a library has replaced threading.Thread with something that runs on the "
			  "caller's thread, which would stay confined: leave threading unpatched");
		return NULL;
	}
	saved = PyEval_SaveThread();
	self->native_id = syscall(SYS_gettid);
	applied = threadbox_policy_apply(policy);
	PyEval_RestoreThread(saved);
	if (applied < 0) {
		glue_fail_as_library(state);
		return NULL;
	}
	if (self->cancelled)
		return Py_NewRef(Py_None);
	self->started = self->running = true;
	result = PyObject_Call(function, args, kwargs);
	glue_end_call(object);
	self->violations = glue_take_violations();
	return result;
}

/*
 * Raises an exception class in the function when it next runs Python code, in place of any that
 * was sent earlier. None takes that one back. A function that has not started never will.
 */
static PyObject *call_cancel(PyObject *object, PyObject *exception)
{
	struct call *self = (struct call *)object;

	self->cancelled = true;
	if (self->running)
		PyThreadState_SetAsyncExc(self->thread, exception == Py_None ? NULL : exception);
	return Py_NewRef(Py_None);
}

/* Raises the exception that its first argument returns. It comes with no traceback. */
static PyObject *raise_result(PyObject *module, PyObject *arguments)
{
	PyObject *function = PyTuple_GetItem(arguments, 0);
	PyObject *error = function ? PyObject_CallNoArgs(function) : NULL;
	PyObject *type, *traceback;

	if (!error)
		return NULL;
	/* This sets the exception's context, as a raise statement would. */
	PyErr_SetObject((PyObject *)Py_TYPE(error), error);
	Py_DECREF(error);
	PyErr_Fetch(&type, &error, &traceback);
	Py_XDECREF(traceback);
	PyErr_Restore(type, error, NULL);
	return NULL;
}

static void call_dealloc(struct call *self)
{
	PyTypeObject *type = Py_TYPE((PyObject *)self);

	Py_XDECREF(self->violations);
	PyObject_Free(self);
	Py_DECREF(type);
}

static PyMethodDef methods[] = {
	{ "run", call_run, METH_VARARGS, NULL },
	{ "cancel", call_cancel, METH_O, NULL },
	{ NULL },
};

static PyMemberDef members[] = {
	{ "caller", T_ULONG, offsetof(struct call, caller), READONLY, NULL },
	{ "thread", T_ULONG, offsetof(struct call, thread), READONLY, NULL },
	{ "native_id", T_LONG, offsetof(struct call, native_id), READONLY, NULL },
	{ "violations", T_OBJECT, offsetof(struct call, violations), READONLY, NULL },
	{ "running", T_BOOL, offsetof(struct call, running), READONLY, NULL },
	{ "started", T_BOOL, offsetof(struct call, started), READONLY, NULL },
	{ NULL },
};

static PyType_Slot slots[] = {
	{ Py_tp_new, call_new },
	{ Py_tp_dealloc, call_dealloc },
	{ Py_tp_methods, methods },
	{ Py_tp_members, members },
	{ 0 },
};

static PyType_Spec spec = {
	.name = "threadbox._native._glue.NativeCall",
	.basicsize = sizeof(struct call),
	.flags = Py_TPFLAGS_DEFAULT,
	.slots = slots,
};

static PyMethodDef functions[] = {
	{ "raise_result", raise_result, METH_VARARGS, NULL },
	{ NULL },
};

int glue_add_call(PyObject *module)
{
	struct glue_state *state = PyModule_GetState(module);

	state->call_type = glue_add_type(module, &spec, NULL);
	return state->call_type ? PyModule_AddFunctions(module, functions) : -1;
}
