// SPDX-License-Identifier: MIT
/*
 * Wakes a thread that is blocked in a sleep, a lock or a read, so that it raises an exception.
 *
 * When a signal interrupts such a call, CPython runs Python's signal handlers and tries again,
 * unless one of them raises. It runs them only on the thread that it has recorded as the main one,
 * and has no interface for changing that record. So this file finds the record, proves that it is
 * the right one, and changes it for a moment. Without that proof it changes nothing.
 */

#include "module.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The record is within this many words of the start of the interpreter's global state. */
#define SEARCHED_WORDS 256
/* The thread has this many milliseconds to take the GIL and run the handler. */
#define LOAN_MILLISECONDS 25

/* The signals of a process have one handling thread, so all interpreters share these. */
static _Atomic unsigned long *record;
static _Atomic unsigned long lender;

/* Only the main thread can find the record. It holds the GIL, so no other sees the trial. */
static _Atomic unsigned long *find_record(void)
{
	_Atomic unsigned long *words = dlsym(RTLD_DEFAULT, "_PyRuntime");
	int (*is_main_thread)(void) = dlsym(RTLD_DEFAULT, "_PyOS_IsMainThread");
	unsigned long self = PyThread_get_thread_ident();

	if (!words || !is_main_thread || !is_main_thread())
		return NULL;
	for (int i = 0; i < SEARCHED_WORDS; i++) {
		int is_still_main;

		if (words[i] != self)
			continue;
		words[i] = 0;
		is_still_main = is_main_thread();
		words[i] = self;
		if (!is_still_main)
			return &words[i];
	}
	return NULL;
}

static void end_loan(void)
{
	unsigned long main_thread = atomic_exchange(&lender, 0);

	if (main_thread)
		*record = main_thread;
}

/*
 * The handler of the waking signal. It ends the loan at once, so that the program's own handlers
 * stay on the main thread. Then it runs a Python function, where a pending exception is raised.
 */
static PyObject *on_wake(PyObject *module, PyObject *arguments)
{
	PyObject *function = PyTuple_GetItem(arguments, 0);

	end_loan();
	return function ? PyObject_CallNoArgs(function) : NULL;
}

/* Sends a signal to a thread, and lets it run the handler. Returns False if that cannot be done. */
static PyObject *wake(PyObject *module, PyObject *arguments)
{
	const struct timespec millisecond = { .tv_nsec = 1000000 };
	PyThreadState *saved;
	unsigned long thread;
	long native_id;
	int number;

	if (!PyArg_ParseTuple(arguments, "kli", &thread, &native_id, &number))
		return NULL;
	if (!record)
		record = find_record();
	if (!record || *record != PyThread_get_thread_ident())
		return Py_NewRef(Py_False);
	lender = atomic_exchange(record, thread);
	saved = PyEval_SaveThread();
	syscall(SYS_tgkill, getpid(), native_id, number);
	for (int waited = 0; lender && waited < LOAN_MILLISECONDS; waited++)
		nanosleep(&millisecond, NULL);
	end_loan();
	PyEval_RestoreThread(saved);
	/* A signal that arrived during the loan has not been handled yet. */
	return PyErr_CheckSignals() < 0 ? NULL : Py_NewRef(Py_True);
}

static PyMethodDef functions[] = {
	{ "on_wake", on_wake, METH_VARARGS, NULL },
	{ "wake", wake, METH_VARARGS, NULL },
	{ NULL },
};

int glue_add_wake(PyObject *module)
{
	return PyModule_AddFunctions(module, functions);
}
