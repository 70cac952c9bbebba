// SPDX-License-Identifier: MIT
/* Finds the calling thread's seat. It is kept in the thread's state, and ends with the thread. */

#include "module.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <threadbox.h>
#include <unistd.h>

#include "workers/pool.h"
#include "workers/seat.h"

unsigned long glue_forks;

static void count_fork(void)
{
	glue_forks++;
}

int glue_count_forks(void)
{
	if (pthread_atfork(NULL, NULL, count_fork) == 0)
		return 0;
	PyErr_NoMemory();
	return -1;
}

uint32_t glue_kernel_depth(void)
{
	struct threadbox_sandbox sandbox;

	return threadbox_current(&sandbox) ? sandbox.layers : 0;
}

void glue_take_seat(struct seat *seat)
{
	seat->forks = glue_forks;
	seat->thread = PyThread_get_thread_ident();
	seat->native_id = syscall(SYS_gettid);
}

static PyObject *find_keeper(const struct glue_state *state)
{
	PyObject *locals = PyThreadState_GetDict();

	return locals ? PyDict_GetItem(locals, state->names[NAME_SEAT]) : NULL;
}

struct seat *glue_find_seat(const struct glue_state *state)
{
	PyObject *keeper = find_keeper(state);
	struct seat *seat = keeper ? PyCapsule_GetPointer(keeper, NULL) : NULL;

	return seat && seat->forks == glue_forks ? seat : NULL;
}

int glue_set_seat(const struct glue_state *state, PyObject *keeper)
{
	PyObject *locals = PyThreadState_GetDict();

	if (!locals) {
		PyErr_NoMemory();
		return -1;
	}
	if (keeper)
		return PyDict_SetItem(locals, state->names[NAME_SEAT], keeper);
	return find_keeper(state) ? PyDict_DelItem(locals, state->names[NAME_SEAT]) : 0;
}

static void end_home(PyObject *keeper)
{
	struct home *home = PyCapsule_GetPointer(keeper, NULL);

	/* At exit and after a fork, Python clears the states of threads that are in a call. */
	if (home->calls || home->seat.forks != glue_forks)
		return;
	glue_orphan_workers(home);
	Py_DECREF(home->seat.held);
	sem_destroy(&home->seat.bell);
	free(home);
}

static PyObject *new_home(const struct glue_state *state, const struct seat *earlier)
{
	PyObject *held = earlier ? Py_NewRef(earlier->held) : PyTuple_New(0);
	struct home *home = held ? calloc(1, sizeof(*home)) : NULL;
	PyObject *keeper = home ? PyCapsule_New(home, NULL, end_home) : PyErr_NoMemory();

	if (!keeper) {
		Py_XDECREF(held);
		free(home);
		return NULL;
	}
	sem_init(&home->seat.bell, 0, 0);
	glue_take_seat(&home->seat);
	home->seat.home = home;
	home->seat.held = held;
	home->pool = state->pool;
	home->handles_signals = home->seat.native_id == getpid();
	if (glue_set_seat(state, keeper) < 0)
		Py_CLEAR(keeper);
	/* cppcheck-suppress memleak ; the capsule owns @home */
	return keeper;
}

/*
 * A worker that has forked has lost its home. One that has narrowed its sandbox must not get away
 * from that through its home's other workers. So each becomes a home itself.
 */
static bool is_usable(struct seat *seat)
{
	if (seat->forks != glue_forks || !seat->home)
		return false;
	return seat == &seat->home->seat || !glue_has_narrowed((struct worker *)seat);
}

struct seat *glue_own_seat(const struct glue_state *state, PyObject **keeper)
{
	struct seat *seat;

	*keeper = find_keeper(state);
	seat = *keeper ? PyCapsule_GetPointer(*keeper, NULL) : NULL;
	*keeper = seat && is_usable(seat) ? Py_NewRef(*keeper) : new_home(state, seat);
	return *keeper ? PyCapsule_GetPointer(*keeper, NULL) : NULL;
}

static bool is_stacked(const struct stack *stack, const struct threadbox_policy *policy)
{
	for (int i = 0; i < stack->count; i++)
		if (stack->layers[i]->policy == policy)
			return true;
	return false;
}

int glue_stack_up(const struct glue_state *state, struct stack *stack, PyObject *layers,
		  PyObject *held)
{
	for (Py_ssize_t i = 0; layers && i < Py_SIZE(layers); i++) {
		struct layer *layer = glue_layer_at(layers, i);

		if (is_stacked(stack, layer->policy) || glue_has_policy(held, layer->policy))
			continue;
		if (stack->count == THREADBOX_LAYERS_MAX)
			return glue_fail_too_deep(state);
		stack->layers[stack->count++] = layer;
	}
	return 0;
}
