// SPDX-License-Identifier: MIT
/*
 * Makes a call on another thread look like one on the caller's. The caller lends its context
 * itself, since a token from ContextVar.set() is of no use in a copy.
 */

#include "module.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <threadbox.h>
#include <unistd.h>

#include "violations/notice.h"
#include "workers/job.h"
#include "workers/pool.h"

/* These are PyContext_Enter() and PyContext_Exit(), which are public but not in the stable ABI. */
static int (*enter_context)(PyObject *context);
static int (*exit_context)(PyObject *context);

/*
 * Says where a context records that it is entered. Trying to exit one would tell too, but wording
 * that error runs the handlers of pending signals, and Python 3.11 then loses their exceptions.
 */
static size_t entered_offset;

static int int_at(const PyObject *object, size_t offset)
{
	int value;

	memcpy(&value, (const char *)object + offset, sizeof(value));
	return value;
}

/* The record is the number that is 1 while a new context is entered, and 0 afterwards. */
static size_t find_entered_offset(PyObject *context, size_t size)
{
	for (size_t offset = sizeof(PyObject); offset + sizeof(int) <= size;
	     offset += sizeof(int)) {
		int while_entered;

		if (enter_context(context) < 0)
			return 0;
		while_entered = int_at(context, offset);
		if (exit_context(context) < 0)
			return 0;
		if (while_entered == 1 && int_at(context, offset) == 0)
			return offset;
	}
	return 0;
}

int glue_prepare_jobs(const struct glue_state *state)
{
	PyObject *(*new_context)(void) = dlsym(RTLD_DEFAULT, "PyContext_New");
	PyObject *context, *size;

	enter_context = dlsym(RTLD_DEFAULT, "PyContext_Enter");
	exit_context = dlsym(RTLD_DEFAULT, "PyContext_Exit");
	context = new_context && enter_context && exit_context ? new_context() : NULL;
	size = context ? PyObject_GetAttrString((PyObject *)Py_TYPE(context), "__basicsize__")
		       : NULL;
	if (size)
		entered_offset = find_entered_offset(context, PyLong_AsSize_t(size));
	Py_XDECREF(size);
	Py_XDECREF(context);
	if (PyErr_Occurred())
		return -1;
	if (entered_offset)
		return 0;
	return glue_fail(state, EOPNOTSUPP, "the compat backend cannot move a context between "
			 "threads on this Python: use a standard build of CPython 3.10 to 3.15");
}

static int take_first(PyObject *object, void *found)
{
	*(PyObject **)found = object;
	return 1;
}

/* No function returns the current context, but it is the first object that a token refers to. */
static PyObject *context_of(PyObject *token)
{
	traverseproc traverse = (traverseproc)PyType_GetSlot(Py_TYPE(token), Py_tp_traverse);
	PyObject *context = NULL;

	traverse(token, take_first, &context);
	return context;
}

static void fetch(struct raised *raised)
{
	PyErr_Fetch(&raised->type, &raised->value, &raised->traceback);
}

static void clear(struct raised *raised)
{
	Py_CLEAR(raised->type);
	Py_CLEAR(raised->value);
	Py_CLEAR(raised->traceback);
}

/* Makes the exception that is set now the job's outcome, in place of any other. */
static void fail(struct job *job)
{
	struct raised earlier = job->error;

	fetch(&job->error);
	clear(&earlier);
	Py_CLEAR(job->result);
}

static int carry(struct job *job)
{
	job->token = PyObject_CallFunctionObjArgs(job->state->set_carried, job->confinement, NULL);
	return job->token ? 0 : -1;
}

static void uncarry(struct job *job)
{
	PyObject *result =
		PyObject_CallFunctionObjArgs(job->state->reset_carried, job->token, NULL);

	if (!result)
		fail(job);
	Py_XDECREF(result);
	Py_CLEAR(job->token);
}

/* Calls each function in a list, and collects the results that are not None in *@results. */
static int call_each(PyObject *functions, PyObject **results)
{
	for (Py_ssize_t i = 0; functions && i < PyList_Size(functions); i++) {
		PyObject *result = PyObject_CallNoArgs(PyList_GetItem(functions, i));
		int status = result ? 0 : -1;

		if (result && result != Py_None) {
			*results = *results ?: PyList_New(0);
			status = *results ? PyList_Append(*results, result) : -1;
		}
		Py_XDECREF(result);
		if (status < 0)
			return -1;
	}
	return 0;
}

int glue_pack_job(struct job *job)
{
	if ((!job->luggage && call_each(job->state->pool->packers, &job->luggage) < 0) ||
	    carry(job) < 0)
		return -1;
	PyErr_GetExcInfo(&job->handled.type, &job->handled.value, &job->handled.traceback);
	job->context = context_of(job->token);
	/* A context can be entered only once. A thread's first one is in use without that. */
	job->was_entered = int_at(job->context, entered_offset);
	if (job->was_entered && exit_context(job->context) < 0)
		Py_FatalError("threadbox: the current context cannot be left");
	return 0;
}

void glue_unpack_job(struct job *job)
{
	if (job->was_entered && enter_context(job->context) < 0)
		fail(job);
	uncarry(job);
	clear(&job->handled);
}

void glue_set_running(struct home *home, struct seat *seat)
{
	if (home->interrupted) {
		glue_end_call(home->interrupted);
		Py_CLEAR(home->interrupted);
	}
	home->running = seat;
}

/* Returns an exit status. PyErr_Print() would finalize Python, which crashes 3.15 on a worker. */
static int report(struct raised *error)
{
	PyObject *code;

	PyErr_NormalizeException(&error->type, &error->value, &error->traceback);
	code = PyErr_GivenExceptionMatches(error->type, PyExc_SystemExit) ?
		PyObject_GetAttrString(error->value, "code") : NULL;
	if (code == Py_None)
		return 0;
	if (code && PyLong_Check(code))
		return PyLong_AsUnsignedLongMask(code) & 0xff;
	PyErr_Display(error->type, error->value, error->traceback);
	return 1;
}

/* A child of fork() has only the thread that forked, so the job's caller does not exist in it. */
static void end_child(struct job *job)
{
	int status = job->error.type ? report(&job->error) : 0;
	PyObject *output = PySys_GetObject("stdout");

	if (output)
		Py_XDECREF(PyObject_CallMethod(output, "flush", NULL));
	_exit(status);
}

static void take_violations(struct job *job)
{
	if (threadbox_has_violations())
		job->violations = glue_take_violations();
}

static void call_function(struct seat *seat, struct job *job)
{
	struct home *home = seat->home;

	glue_set_running(home, seat);
	job->result = job->work(job->data);
	glue_set_running(home, NULL);
	fetch(&job->error);
	if (seat->forks != glue_forks)
		end_child(job);
	take_violations(job);
}

/* Each piece of luggage is a function that sets this thread up, and returns one that undoes it. */
static void call_with_luggage(struct seat *seat, struct job *job)
{
	PyObject *undoers = NULL, *unused = NULL;

	if (call_each(job->luggage, &undoers) < 0)
		fail(job);
	else
		call_function(seat, job);
	if (call_each(undoers, &unused) < 0)
		fail(job);
	Py_XDECREF(undoers);
	Py_XDECREF(unused);
}

static void call_in_context(struct seat *seat, struct job *job)
{
	struct raised own;

	if (enter_context(job->context) < 0) {
		fail(job);
		return;
	}
	PyErr_GetExcInfo(&own.type, &own.value, &own.traceback);
	PyErr_SetExcInfo(job->handled.type, job->handled.value, job->handled.traceback);
	job->handled = (struct raised) { 0 };
	call_with_luggage(seat, job);
	PyErr_SetExcInfo(own.type, own.value, own.traceback);
	if (exit_context(job->context) < 0)
		fail(job);
}

void glue_do_job(struct seat *seat, struct job *job)
{
	PyObject *base = seat->base, *earlier;

	if (!job->context) {
		job->result = job->work(job->data);
		fetch(&job->error);
		return;
	}
	earlier = glue_in_force();
	seat->base = job->base;
	glue_record(job->confinement);
	call_in_context(seat, job);
	glue_record(earlier);
	seat->base = base;
	Py_DECREF(earlier);
}

PyObject *glue_do_job_in_place(struct job *job)
{
	PyObject *earlier;

	if (carry(job) < 0)
		return NULL;
	earlier = glue_in_force();
	glue_record(job->confinement);
	job->result = job->work(job->data);
	fetch(&job->error);
	take_violations(job);
	glue_record(earlier);
	Py_DECREF(earlier);
	uncarry(job);
	PyErr_Restore(job->error.type, job->error.value, job->error.traceback);
	return job->result;
}
