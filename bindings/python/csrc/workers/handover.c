// SPDX-License-Identifier: MIT
/* Chooses the thread that has a call's sandbox, hands the call to it, and waits. */

#include "module.h"

#include <errno.h>
#include <stdlib.h>

#include "violations/notice.h"
#include "workers/signals.h"
#include "workers/thread.h"

/* Does a job that has come while the seat waits for its own, and returns that job's caller. */
static struct seat *take_job(struct seat *seat, struct forwarding *forwarding)
{
	struct job *job = seat->inbox;

	seat->inbox = NULL;
	if (!glue_interrupt_job(forwarding, job))
		glue_do_job(seat, job);
	job->is_done = true;
	return job->caller;
}

static bool ring_and_wait(struct seat *seat, struct seat *other, long milliseconds)
{
	PyThreadState *saved = PyEval_SaveThread();
	bool has_rung;

	if (other)
		sem_post(&other->bell);
	has_rung = glue_wait_for_bell(seat, milliseconds);
	PyEval_RestoreThread(saved);
	return has_rung;
}

static void send_and_wait(struct job *job, struct seat *other)
{
	struct seat *seat = job->caller, *running = seat->home->running;
	struct forwarding forwarding = { 0 };
	struct home *home = seat->home;

	glue_set_running(home, NULL);
	other->inbox = job;
	for (;;) {
		long patience = glue_patience(seat, &forwarding);
		bool has_rung = ring_and_wait(seat, other, patience);

		other = NULL;
		if (has_rung && seat->inbox)
			other = take_job(seat, &forwarding);
		else if (has_rung && job->is_done)
			break;
		else if (patience)
			glue_attend_to_signals(home, job, &forwarding);
		if (seat->forks != glue_forks)
			Py_FatalError(
				"threadbox: a signal's handler has forked during a confined "
				"call, which cannot go on in the child: end it with os._exit()");
	}
	glue_interrupt_job(&forwarding, job);
	glue_set_running(home, running);
}

static PyObject *outcome(const struct job *job)
{
	if (job->error.type)
		PyErr_Restore(job->error.type, job->error.value, job->error.traceback);
	return job->result;
}

struct order {
	const struct glue_state *state;
	struct home *home;
	const struct stack *stack;
	struct worker *worker;
};

static PyObject *fill_order(void *data)
{
	struct order *order = data;

	order->worker = glue_start_worker(order->state, order->home, order->stack);
	return NULL;
}

static struct worker *order_worker(const struct job *job, const struct stack *stack)
{
	struct order order = { job->state, job->caller->home, stack };
	struct job errand = { job->state, fill_order, &order, job->caller };

	if (job->caller == &order.home->seat) {
		fill_order(&order);
	} else {
		send_and_wait(&errand, &order.home->seat);
		outcome(&errand);
	}
	if (order.worker)
		order.worker->jobs--;
	return order.worker;
}

static PyObject *run_on(struct seat *other, struct job *job)
{
	if (glue_pack_job(job) < 0)
		return NULL;
	send_and_wait(job, other);
	glue_unpack_job(job);
	return outcome(job);
}

/* The worker takes itself out of the pool, and has let go of everything before the job ends. */
static PyObject *run_on_new_thread(struct job *job, const struct stack *stack)
{
	struct worker *worker;

	if (glue_pack_job(job) < 0)
		return NULL;
	worker = order_worker(job, stack);
	if (worker) {
		worker->is_single_use = true;
		glue_engage_worker(worker, stack);
		send_and_wait(job, &worker->seat);
	} else {
		PyErr_Fetch(&job->error.type, &job->error.value, &job->error.traceback);
	}
	glue_unpack_job(job);
	return outcome(job);
}

static PyObject *run_on_worker(struct job *job, const struct stack *stack)
{
	struct worker *worker = glue_find_worker(job->caller->home, stack) ?:
				order_worker(job, stack);
	PyObject *result;

	if (!worker)
		return NULL;
	if (&worker->seat == job->caller)
		return glue_do_job_in_place(job);
	glue_engage_worker(worker, stack);
	result = run_on(&worker->seat, job);
	if (worker->seat.forks == glue_forks)
		glue_release_worker(worker, stack);
	return result;
}

static PyObject *dispatch(struct job *job, bool needs_new_thread)
{
	struct home *home = job->caller->home;
	bool is_at_home = job->caller == &home->seat;
	struct stack stack;

	stack.count = 0;
	if (glue_stack_up(job->state, &stack, job->base, home->seat.held) < 0 ||
	    glue_stack_up(job->state, &stack, job->confinement, home->seat.held) < 0)
		return NULL;
	if (!stack.count)
		return is_at_home ? glue_do_job_in_place(job) : run_on(&home->seat, job);
	if (!Py_IsInitialized()) {
		glue_fail(job->state, EOPNOTSUPP, "Python is shutting down and runs no other "
			  "threads, which the compat backend needs for confined code: finish or "
			  "close it before the program ends, not from a finalizer");
		return NULL;
	}
	/* Its workers must have any sandbox that the home has been given since they started. */
	if (is_at_home)
		home->seat.depth = glue_kernel_depth();
	return needs_new_thread ? run_on_new_thread(job, &stack) : run_on_worker(job, &stack);
}

/*
 * Takes the references to the job's luggage and its confinement, which is NULL after an error.
 * @own is as in struct ending.
 */
static PyObject *run(struct job *job, bool needs_new_thread, PyObject *own)
{
	PyObject *keeper = NULL, *result = NULL, *in_force = glue_in_force();

	if (job->confinement && glue_notice(job->state, in_force) == 0)
		job->caller = glue_own_seat(job->state, &keeper);
	Py_DECREF(in_force);
	if (job->caller) {
		struct home *home = job->caller->home;

		job->base = job->base ?: job->caller->base;
		home->calls++;
		result = dispatch(job, needs_new_thread);
		home->calls--;
		result = glue_conclude(job->state,
				       (struct ending) { job->confinement, own, job->violations },
				       result);
	}
	Py_XDECREF(keeper);
	Py_XDECREF(job->luggage);
	Py_XDECREF(job->confinement);
	return result;
}

PyObject *glue_hand_over(const struct change *change, glue_work work, void *data)
{
	struct job job = { change->state, work, data };
	PyObject *in_force = glue_in_force();

	job.confinement = change->adds ? glue_combine(in_force, change->confinement) :
					 Py_NewRef(change->confinement);
	Py_DECREF(in_force);
	return run(&job, false, change->confinement);
}

static PyObject *call_without_arguments(void *function)
{
	return PyObject_CallNoArgs(function);
}

/* Returns the layers that the calling code cannot step out of, as far as they are known. */
static PyObject *base_layers(PyObject *module, PyObject *unused)
{
	const struct seat *seat = glue_find_seat(PyModule_GetState(module));

	return seat && seat->base ? Py_NewRef(seat->base) : PyTuple_New(0);
}

/* Takes layers that cannot be stepped out of, a function for a thread of its own, and luggage. */
static PyObject *run_on_own_thread(PyObject *module, PyObject *arguments)
{
	struct job job = { PyModule_GetState(module), call_without_arguments };

	if (!PyArg_ParseTuple(arguments, "OOO!", &job.base, &job.data, &PyList_Type,
			      &job.luggage) ||
	    glue_check_confinement(job.state, job.base) < 0)
		return NULL;
	Py_INCREF(job.luggage);
	job.confinement = glue_current_confinement(job.state);
	return run(&job, true, NULL);
}

/* Calls a function on the home's thread, and so outside sandboxed functions too. */
static PyObject *run_at_home(PyObject *module, PyObject *function)
{
	struct job job = { PyModule_GetState(module), call_without_arguments, function };

	job.base = job.confinement = PyTuple_New(0);
	return run(&job, false, NULL);
}

/* Returns the id of the thread for which the calling worker stands, or None. */
static PyObject *home_thread(PyObject *module, PyObject *unused)
{
	const struct seat *seat = glue_find_seat(PyModule_GetState(module));

	if (!seat || !seat->home || seat == &seat->home->seat)
		return Py_NewRef(Py_None);
	return PyLong_FromUnsignedLong(seat->home->seat.thread);
}

/* With a true argument, no worker is kept from now on. */
static PyObject *retire_workers(PyObject *module, PyObject *for_good)
{
	const struct glue_state *state = PyModule_GetState(module);

	if (state->pool) {
		state->pool->is_closed |= PyObject_IsTrue(for_good) > 0;
		glue_retire_idle_workers(state->pool);
	}
	return Py_NewRef(Py_None);
}

static PyObject *use_workers(PyObject *module, PyObject *arguments)
{
	struct glue_state *state = PyModule_GetState(module);
	struct pool pool = { .forks = glue_forks };

	if (state->pool)
		return Py_NewRef(Py_None);
	if (!PyArg_ParseTuple(arguments, "OOO!", &pool.on_start, &pool.interruption, &PyList_Type,
			      &pool.packers) ||
	    glue_prepare_jobs(state) < 0 || glue_count_forks() < 0)
		return NULL;
	state->pool = malloc(sizeof(pool));
	if (!state->pool)
		return PyErr_NoMemory();
	*state->pool = pool;
	/* The pool is never freed, and neither is what it refers to. */
	Py_INCREF(arguments);
	return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
	{ "base_layers", base_layers, METH_NOARGS, NULL },
	{ "home_thread", home_thread, METH_NOARGS, NULL },
	{ "retire_workers", retire_workers, METH_O, NULL },
	{ "run_at_home", run_at_home, METH_O, NULL },
	{ "run_on_own_thread", run_on_own_thread, METH_VARARGS, NULL },
	{ "use_workers", use_workers, METH_VARARGS, NULL },
	{ NULL },
};

int glue_add_workers(PyObject *module)
{
	return PyModule_AddFunctions(module, functions);
}
