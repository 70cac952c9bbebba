// SPDX-License-Identifier: MIT
/* Which workers exist, whose they are, and when they retire. Nothing here waits for a free one. */

#include "module.h"

#include <sys/syscall.h>
#include <threadbox.h>
#include <time.h>
#include <unistd.h>

#include "workers/pool.h"

/* Beyond these numbers, the idle workers that were used longest ago retire. */
#define WORKERS_OF_A_HOME 32
#define ORPHANS 32
/* A retired worker gets this many pauses in which to go, since its finalizers may block. */
#define EXIT_PAUSES 20000
#define EXIT_PAUSE_NANOSECONDS 100000

/* A child of fork() has none of the workers. */
static struct pool *in_this_process(struct pool *pool)
{
	if (pool->forks != glue_forks) {
		pool->forks = glue_forks;
		pool->all = pool->orphans = NULL;
	}
	return pool;
}

static struct worker **list_of(const struct worker *worker)
{
	return worker->seat.home ? &worker->seat.home->workers : &worker->state->pool->orphans;
}

static void unlist(struct worker *worker)
{
	struct worker **link = list_of(worker);

	while (*link != worker)
		link = &(*link)->next;
	*link = worker->next;
}

void glue_remove_worker(struct worker *worker)
{
	struct worker **link = &worker->state->pool->all;

	unlist(worker);
	while (*link != worker)
		link = &(*link)->next_in_pool;
	*link = worker->next_in_pool;
	worker->seat.home = NULL;
	worker->is_retired = true;
}

static void retire(struct worker *worker)
{
	glue_remove_worker(worker);
	sem_post(&worker->seat.bell);
}

/* Puts a worker first among those of @home, or among the orphans. */
static void enlist(struct worker *worker, struct home *home)
{
	int room = home ? WORKERS_OF_A_HOME : ORPHANS;
	struct worker **list, *next;

	worker->seat.home = home;
	list = list_of(worker);
	worker->next = *list;
	*list = worker;
	for (struct worker *each = worker; each; each = next) {
		next = each->next;
		if (--room < 0 && !each->jobs)
			retire(each);
	}
}

void glue_add_worker(struct home *home, struct worker *worker)
{
	struct pool *pool = in_this_process(home->pool);

	worker->next_in_pool = pool->all;
	pool->all = worker;
	enlist(worker, home);
}

static bool is_leased(const struct worker *worker)
{
	return worker->seat.home && Py_REFCNT(worker->lease) > 1;
}

bool glue_is_dispensable(const struct worker *worker)
{
	return !worker->jobs && !is_leased(worker);
}

bool glue_has_narrowed(struct worker *worker)
{
	return !threadbox_worker_is_current(worker->handle) &&
	       glue_kernel_depth() != worker->seat.depth;
}

static bool has_stack(const struct worker *worker, const struct stack *stack)
{
	if (Py_SIZE(worker->seat.held) != stack->count)
		return false;
	for (int i = 0; i < stack->count; i++)
		if (glue_layer_at(worker->seat.held, i)->policy != stack->layers[i]->policy)
			return false;
	return true;
}

/* A piece of work that has begun on a worker goes on there, even if that is out of date. */
static struct worker *search(struct worker *list, uint32_t home_depth, const struct stack *stack)
{
	const PyObject *lease = stack->layers[stack->count - 1]->lease;
	struct worker *found = NULL, *next;

	for (struct worker *each = list; each; each = next) {
		bool fits = each->home_depth == home_depth && has_stack(each, stack);

		next = each->next;
		if (fits && (each->jobs || each->lease == lease))
			return each;
		if (threadbox_worker_is_current(each->handle)) {
			if (fits && !found)
				found = each;
		} else if (glue_is_dispensable(each)) {
			retire(each);
		}
	}
	return found;
}

struct worker *glue_find_worker(struct home *home, const struct stack *stack)
{
	struct worker *worker = search(home->workers, home->seat.depth, stack);

	if (!worker && !home->seat.depth)
		worker = search(in_this_process(home->pool)->orphans, 0, stack);
	if (worker && worker != home->workers) {
		unlist(worker);
		enlist(worker, home);
	}
	return worker;
}

/* A piece of work keeps its lease with the first home that runs it, such as its event loop's. */
static void grant_lease(const struct worker *worker, const struct stack *stack)
{
	struct layer *layer = stack->layers[stack->count - 1];
	PyObject *earlier = layer->lease;

	if (earlier && layer->lessor != worker->seat.home)
		return;
	layer->lease = Py_NewRef(worker->lease);
	layer->lessor = worker->seat.home;
	Py_XDECREF(earlier);
}

void glue_engage_worker(struct worker *worker, const struct stack *stack)
{
	worker->jobs++;
	grant_lease(worker, stack);
	for (int i = 0; i < stack->count; i++)
		threadbox_worker_begin_step(worker->handle, i, &stack->layers[i]->began);
}

void glue_release_worker(struct worker *worker, const struct stack *stack)
{
	/* Only the piece of work that has narrowed the sandbox goes on in it. */
	if (worker->is_narrowed) {
		PyObject *lease = glue_new_lease();

		if (!lease)
			Py_FatalError(
				"threadbox: no memory is left to set a narrowed worker aside");
		Py_DECREF(worker->lease);
		worker->lease = lease;
		grant_lease(worker, stack);
	}
	if (!--worker->jobs && worker->state->pool->is_closed)
		retire(worker);
}

void glue_orphan_workers(struct home *home)
{
	while (home->workers) {
		struct worker *worker = home->workers;

		if (worker->home_depth || worker->is_narrowed) {
			retire(worker);
		} else {
			unlist(worker);
			enlist(worker, NULL);
		}
	}
}

static void wait_until_gone(long native_id)
{
	const struct timespec pause = { .tv_nsec = EXIT_PAUSE_NANOSECONDS };
	PyThreadState *saved = PyEval_SaveThread();

	for (int i = 0; i < EXIT_PAUSES && syscall(SYS_tgkill, getpid(), native_id, 0) == 0; i++)
		nanosleep(&pause, NULL);
	PyEval_RestoreThread(saved);
}

void glue_retire_idle_workers(struct pool *pool)
{
	int most = 0;

	/* Other threads may start workers meanwhile, so this counts those that there are now. */
	for (const struct worker *each = in_this_process(pool)->all; each;
	     each = each->next_in_pool)
		most++;
	while (most--) {
		struct worker *worker = pool->all;
		long native_id;

		while (worker && worker->jobs)
			worker = worker->next_in_pool;
		if (!worker)
			return;
		native_id = worker->seat.native_id;
		retire(worker);
		wait_until_gone(native_id);
	}
}
