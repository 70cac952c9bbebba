// SPDX-License-Identifier: MIT
/* The life of a worker's thread. */

#include "module.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <threadbox.h>
#include <time.h>

#include "workers/job.h"
#include "workers/thread.h"

#define IDLE_MILLISECONDS 10000

/* This is in the stable ABI, though the headers of the limited API leave it out. */
void PyThreadState_DeleteCurrent(void);

/* What a new thread shares with the one that starts it, until it rings @ready. */
struct start {
	struct worker *worker;
	const struct stack *stack;
	PyInterpreterState *interpreter;
	sem_t ready;
	int code;
	char message[512];
};

bool glue_wait_for_bell(struct seat *seat, long milliseconds)
{
	struct timespec until;

	if (!milliseconds)
		return sem_wait(&seat->bell) == 0;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += milliseconds % 1000 * 1000000;
	until.tv_sec += milliseconds / 1000 + until.tv_nsec / 1000000000;
	until.tv_nsec %= 1000000000;
	return sem_timedwait(&seat->bell, &until) == 0;
}

static PyThreadState *refuse(struct start *start, int code, const char *message)
{
	start->code = code;
	snprintf(start->message, sizeof(start->message), "%s", message);
	threadbox_worker_free(start->worker->handle);
	return NULL;
}

static PyThreadState *confine_thread(struct start *start)
{
	struct threadbox_policy *policies[THREADBOX_LAYERS_MAX];
	struct worker *worker = start->worker;

	for (int i = 0; i < start->stack->count; i++)
		policies[i] = start->stack->layers[i]->policy;
	glue_take_seat(&worker->seat);
	worker->handle = threadbox_worker_enter(policies, start->stack->count);
	if (!worker->handle) {
		int code = errno;

		return refuse(start, code, threadbox_error());
	}
	worker->seat.depth = glue_kernel_depth();
	/* A daemon thread may have started this one just before the interpreter was torn down. */
	return (Py_IsInitialized() ? PyThreadState_New(start->interpreter) : NULL) ?:
	       refuse(start, ENOMEM, "Python cannot take on another thread: free some memory");
}

static int settle_in(struct worker *worker)
{
	PyObject *keeper = PyCapsule_New(&worker->seat, NULL, NULL), *result = NULL;

	if (keeper && glue_set_seat(worker->state, keeper) == 0)
		result = PyObject_CallNoArgs(worker->state->pool->on_start);
	Py_XDECREF(keeper);
	Py_XDECREF(result);
	return result ? 0 : -1;
}

/* Returns the job's caller, whose bell is due. */
static struct seat *take_job(struct worker *worker, bool *has_settled)
{
	struct job *job = worker->seat.inbox;

	worker->seat.inbox = NULL;
	*has_settled = *has_settled || settle_in(worker) == 0;
	if (*has_settled)
		glue_do_job(&worker->seat, job);
	else
		PyErr_Fetch(&job->error.type, &job->error.value, &job->error.traceback);
	worker->is_narrowed = glue_has_narrowed(worker);
	job->is_done = true;
	if (worker->is_single_use)
		glue_remove_worker(worker);
	return job->caller;
}

/* This is called without the GIL, and returns with it. It returns a seat whose bell is due. */
static struct seat *serve(struct worker *worker, PyThreadState *thread)
{
	bool has_settled = false;

	for (;;) {
		bool has_rung = glue_wait_for_bell(&worker->seat, IDLE_MILLISECONDS);
		struct seat *caller = NULL;

		if (!has_rung && errno == EINTR)
			continue;
		PyEval_RestoreThread(thread);
		if (has_rung && worker->seat.inbox)
			caller = take_job(worker, &has_settled);
		else if (!worker->is_retired && glue_is_dispensable(worker))
			glue_remove_worker(worker);
		if (worker->is_retired)
			return caller;
		PyEval_SaveThread();
		if (caller)
			sem_post(&caller->bell);
	}
}

static void free_worker(struct worker *worker)
{
	sem_destroy(&worker->seat.bell);
	free(worker);
}

static void run_worker(void *argument)
{
	struct start *start = argument;
	struct worker *worker = start->worker;
	PyThreadState *thread = confine_thread(start);
	struct seat *caller;

	sem_post(&start->ready);
	if (!thread)
		return;
	caller = serve(worker, thread);
	/* The finalizers of its thread-locals run here, and may call confined code in turn. */
	PyThreadState_Clear(thread);
	Py_DECREF(worker->seat.held);
	Py_DECREF(worker->lease);
	/* Once the GIL is free, a program that is ending frees every thread's state itself. */
	PyThreadState_DeleteCurrent();
	threadbox_worker_free(worker->handle);
	free_worker(worker);
	if (caller)
		sem_post(&caller->bell);
}

/* These layers are new ones, because a piece of work's own would keep its lease alive. */
static PyObject *copy_layers(const struct glue_state *state, const struct stack *stack)
{
	PyObject *layers = PyTuple_New(stack->count);

	for (int i = 0; layers && i < stack->count; i++) {
		PyObject *copy = glue_new_layer(state, stack->layers[i]->owner,
						stack->layers[i]->policy);

		if (!copy || PyTuple_SetItem(layers, i, copy) < 0)
			Py_CLEAR(layers);
	}
	return layers;
}

static int start_thread(const struct glue_state *state, struct start *start)
{
	PyThreadState *saved;

	if (!threadbox_can_start_thread())
		return glue_fail(state, EOPNOTSUPP, "the compat backend runs confined code on "
				 "another thread, which this thread may not start: promise "
				 "threading in its permissions() or restrict_process()");
	if (PyThread_start_new_thread(run_worker, start) == (unsigned long)-1) {
		PyErr_SetString(PyExc_RuntimeError, "can't start new thread");
		return -1;
	}
	saved = PyEval_SaveThread();
	while (sem_wait(&start->ready) < 0)
		;
	PyEval_RestoreThread(saved);
	if (start->code == EOVERFLOW)
		return glue_fail_too_deep(state);
	return start->code ? glue_fail(state, start->code, start->message) : 0;
}

struct worker *glue_start_worker(const struct glue_state *state, struct home *home,
				 const struct stack *stack)
{
	struct worker *worker = calloc(1, sizeof(*worker));
	struct start start = { worker, stack, PyInterpreterState_Get() };
	int result = -1;

	if (!worker)
		return (struct worker *)PyErr_NoMemory();
	sem_init(&worker->seat.bell, 0, 0);
	sem_init(&start.ready, 0, 0);
	worker->state = state;
	worker->home_depth = home->seat.depth = glue_kernel_depth();
	/* It must not retire before its first job has reached it. */
	worker->jobs = 1;
	worker->seat.held = copy_layers(state, stack);
	worker->lease = worker->seat.held ? glue_new_lease() : NULL;
	if (worker->lease)
		result = start_thread(state, &start);
	sem_destroy(&start.ready);
	if (result == 0) {
		glue_add_worker(home, worker);
		return worker;
	}
	Py_XDECREF(worker->seat.held);
	Py_XDECREF(worker->lease);
	free_worker(worker);
	return NULL;
}
