// SPDX-License-Identifier: MIT
/* Runs signal handlers while a worker is busy, and raises their exceptions in its function. */

#include "module.h"

#include <errno.h>

#include "workers/pool.h"
#include "workers/signals.h"

/* A signal that comes just before the wait, or to another thread, is noticed after this long. */
#define CHECK_MILLISECONDS 100
/* The pause doubles, so that C code that restarts its wait after each signal still ends. */
#define FIRST_PAUSE_MILLISECONDS 5
#define LAST_PAUSE_MILLISECONDS (3600 * 1000)

long glue_patience(const struct seat *seat, const struct forwarding *forwarding)
{
	if (forwarding->interruption)
		return forwarding->pause;
	return seat == &seat->home->seat && seat->home->handles_signals ? CHECK_MILLISECONDS : 0;
}

static bool is_pending(PyObject *interruption)
{
	PyObject *answer = PyObject_GetAttrString(interruption, "is_pending");

	Py_XDECREF(answer);
	return answer == Py_True;
}

/* Takes the exception that is set, in place of any earlier one. */
static void begin_forwarding(struct home *home, struct forwarding *forwarding)
{
	PyObject *type, *value, *traceback;

	PyErr_Fetch(&type, &value, &traceback);
	PyErr_NormalizeException(&type, &value, &traceback);
	if (traceback)
		PyException_SetTraceback(value, traceback);
	glue_set_running(home, home->running);
	Py_CLEAR(forwarding->interruption);
	forwarding->interruption =
		PyObject_CallFunctionObjArgs(home->pool->interruption, value, NULL);
	forwarding->pause = FIRST_PAUSE_MILLISECONDS;
	Py_DECREF(type);
	Py_DECREF(value);
	Py_XDECREF(traceback);
}

static void forward(const struct glue_state *state, struct home *home,
		    struct forwarding *forwarding)
{
	PyObject *call;

	if (!is_pending(forwarding->interruption)) {
		Py_CLEAR(forwarding->interruption);
		return;
	}
	if (!home->running)
		return;
	if (!home->interrupted) {
		home->interrupted = glue_running_call(state, home->running->thread,
						      home->running->native_id);
		forwarding->pause = FIRST_PAUSE_MILLISECONDS;
	} else if (forwarding->pause < LAST_PAUSE_MILLISECONDS) {
		forwarding->pause *= 2;
	}
	call = Py_XNewRef(home->interrupted);
	if (call)
		Py_XDECREF(PyObject_CallMethod(forwarding->interruption, "send", "O", call));
	Py_XDECREF(call);
}

static PyObject *check_signals(PyObject *unused_self, PyObject *unused)
{
	return PyErr_CheckSignals() < 0 ? NULL : Py_NewRef(Py_None);
}

/* The job is using the caller's context, so the handlers get a copy. */
static void run_handlers(const struct job *job)
{
	static PyMethodDef definition = { "check_signals", check_signals, METH_NOARGS, NULL };
	PyObject *context = job->context ? PyObject_CallMethod(job->context, "copy", NULL) : NULL;
	PyObject *check = context ? PyCFunction_New(&definition, NULL) : NULL;

	if (check)
		Py_XDECREF(PyObject_CallMethod(context, "run", "O", check));
	Py_XDECREF(check);
	Py_XDECREF(context);
}

void glue_attend_to_signals(struct home *home, const struct job *job, struct forwarding *forwarding)
{
	const struct glue_state *state = job->state;
	PyObject *keeper;

	/* A handler runs beside the worker, so confined code that it calls needs other workers. */
	if (!glue_own_seat(state, &keeper) || glue_set_seat(state, NULL) < 0) {
		Py_XDECREF(keeper);
		PyErr_WriteUnraisable(NULL);
		return;
	}
	run_handlers(job);
	if (!PyErr_Occurred() && forwarding->interruption)
		forward(state, home, forwarding);
	while (PyErr_Occurred()) {
		begin_forwarding(home, forwarding);
		if (forwarding->interruption)
			forward(state, home, forwarding);
	}
	if (glue_set_seat(state, keeper) < 0)
		Py_FatalError("threadbox: no memory is left to resume a confined call");
	Py_DECREF(keeper);
}

bool glue_interrupt_job(struct forwarding *forwarding, struct job *job)
{
	PyObject *error = NULL;
	struct raised earlier = job->error;

	if (!forwarding->interruption)
		return false;
	if (is_pending(forwarding->interruption))
		error = PyObject_CallMethod(forwarding->interruption, "take", NULL);
	Py_CLEAR(forwarding->interruption);
	if (error)
		PyErr_SetObject((PyObject *)Py_TYPE(error), error);
	Py_XDECREF(error);
	if (!PyErr_Occurred())
		return false;
	PyErr_Fetch(&job->error.type, &job->error.value, &job->error.traceback);
	Py_XDECREF(earlier.type);
	Py_XDECREF(earlier.value);
	Py_XDECREF(earlier.traceback);
	Py_CLEAR(job->result);
	return true;
}
