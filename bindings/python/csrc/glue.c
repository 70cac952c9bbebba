// SPDX-License-Identifier: MIT
/* What the Python binding needs from the interpreter's C interface. */

#define Py_LIMITED_API 0x030a0000
#include <Python.h>

#include <string.h>
#include <sys/socket.h>
#include <threadbox.h>

#include "glue.h"

void glue_interrupt(unsigned long thread)
{
	PyGILState_STATE state = PyGILState_Ensure();

	PyThreadState_SetAsyncExc(thread, PyExc_KeyboardInterrupt);
	PyGILState_Release(state);
}

unsigned long long glue_standard_sockets(void)
{
	unsigned long long hash = 0;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		uint64_t cookie = 0;
		socklen_t size = sizeof(cookie);

		/* The kernel gives each socket a unique cookie. For any other file it stays 0. */
		getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &size);
		hash = hash * 0x9e3779b97f4a7c15 + cookie;
	}
	return hash;
}

/*
 * This callback is in C because a Python one would receive a pending Ctrl-C, and the garbage
 * collector would then drop the exception.
 */
static PyObject *on_collection(PyObject *self, PyObject *arguments)
{
	const char *phase;
	PyObject *details;

	if (!PyArg_ParseTuple(arguments, "sO", &phase, &details))
		return NULL;
	threadbox_collecting(strcmp(phase, "start") == 0);
	Py_RETURN_NONE;
}

void glue_watch_collector(void)
{
	static PyMethodDef method = { "threadbox_collecting", on_collection, METH_VARARGS, NULL };
	PyGILState_STATE state = PyGILState_Ensure();
	PyObject *gc = PyImport_ImportModule("gc");
	PyObject *callbacks = gc ? PyObject_GetAttrString(gc, "callbacks") : NULL;
	PyObject *callback = callbacks ? PyCFunction_New(&method, NULL) : NULL;

	/* A failure is not fatal, because without the callback a sandbox is only stricter. */
	if (!callback || PyList_Append(callbacks, callback) < 0)
		PyErr_WriteUnraisable(NULL);
	Py_XDECREF(callback);
	Py_XDECREF(callbacks);
	Py_XDECREF(gc);
	PyGILState_Release(state);
}
