/* SPDX-License-Identifier: MIT */
/* What the files of the module threadbox._native._glue share. Each includes this first. */
#ifndef THREADBOX_MODULE_H
#define THREADBOX_MODULE_H

#include <Python.h>

/*
 * From Python 3.12 these macros take no reference, whichever stable ABI was asked for, so a wheel
 * that used them would abort 3.10 and 3.11 (CPython's gh-134989). Use Py_NewRef().
 */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#undef Py_RETURN_RICHCOMPARE

/* Strings that are used too often to be made each time. */
enum glue_name {
	NAME_SCOPES,
	NAME_PREPARE,
	NAME_SEND,
	NAME_THROW,
	NAME_CLOSE,
	NAME_CONFINEMENT,
	NAME_CONTEXT,
	NAME_FILELIKE,
	NAME_SEAT,
	NAME_COUNT,
};

/* Each interpreter has its own copy, since interpreters may not share objects. */
struct glue_state {
	PyObject *error_for;
	PyObject *names[NAME_COUNT];
	/* Weak references to the generators that holders have released, by address. */
	PyObject *released;
	/* These references are borrowed from the module's attributes. */
	PyObject *body_type, *call_type, *layer_type, *runner_type, *stepper_type;
	/* The context variable that carries the confinement, and its methods. */
	PyObject *carried, *get_carried, *set_carried, *reset_carried;
	/* If it is set, each thread calls it once, before that thread is next confined. */
	PyObject *thread_hook;
	/* These are the functions of the same names in threadbox._violations.report. */
	PyObject *collect, *conclude;
	/* This is NULL unless confined code runs on workers, as it does on the compat backend. */
	struct pool *pool;
};

/* Returns the state for one of the module's types, or for a subclass. */
const struct glue_state *glue_state_of(PyTypeObject *type);

/* Raises the ThreadboxError for an errno value, and returns -1. */
int glue_fail(const struct glue_state *state, int code, const char *message);

/* Raises the error of the calling thread's last call into libthreadbox, and returns -1. */
int glue_fail_as_library(const struct glue_state *state);

/* Returns a borrowed reference to the new type, or NULL. */
PyObject *glue_add_type(PyObject *module, PyType_Spec *spec, PyObject *base);

/* Returns a NativeCall that stands for a function which another thread is running. */
PyObject *glue_running_call(const struct glue_state *state, unsigned long thread, long native_id);

/* Notes that the function has ended, and takes back any exception that was sent to it. */
void glue_end_call(PyObject *call);

/* Each of these adds one file's types and functions to the module. */
int glue_add_body(PyObject *module);
int glue_add_call(PyObject *module);
int glue_add_confinement(PyObject *module);
int glue_add_gate(PyObject *module);
int glue_add_greenlets(PyObject *module);
int glue_add_holder(PyObject *module);
int glue_add_layer(PyObject *module);
int glue_add_notice(PyObject *module);
int glue_add_scopes(PyObject *module);
int glue_add_stacks(PyObject *module);
int glue_add_stepper(PyObject *module);
int glue_add_wake(PyObject *module);
int glue_add_workers(PyObject *module);

#endif
