// SPDX-License-Identifier: MIT
/* Workers: threads that are confined for good, and take one step of work after another. */

#include <errno.h>
#include <stdlib.h>

#include "baseline/baseline.h"
#include "common/error.h"
#include "policy/policy.h"
#include "policy/command.h"
#include "worker.h"

struct threadbox_worker {
	unsigned long baseline_revision;
	atomic_bool is_narrowed;
	/* The backend owns this for as long as the thread lives. It is NULL if nothing reads it. */
	struct tb_clocks *clocks;
};

static _Thread_local struct threadbox_worker *this_worker;

static int enter(struct threadbox_worker *worker, struct threadbox_policy *const *policies,
		 size_t count)
{
	if (!count || count > THREADBOX_LAYERS_MAX)
		return tb_fail(count ? E2BIG : EINVAL, "a worker takes 1 to %d policies",
			       THREADBOX_LAYERS_MAX);
	for (size_t i = 0; i < count; i++)
		if (threadbox_policy_compile(policies[i]) < 0 ||
		    tb_check_for_thread(policies[i]) < 0)
			return -1;
	if (!policies[0]->backend->enter_worker)
		return tb_fail(EOPNOTSUPP, "a kernel with the Threadbox module needs no workers: "
			       "use threadbox_step_enter()");
	worker->baseline_revision = tb_baseline_revision;
	return policies[0]->backend->enter_worker(policies, count, &worker->clocks);
}

struct threadbox_worker *threadbox_worker_enter(struct threadbox_policy *const *policies,
						size_t count)
{
	struct threadbox_worker *worker = calloc(1, sizeof(*worker));

	if (!worker) {
		tb_fail_no_memory();
		return NULL;
	}
	if (enter(worker, policies, count) < 0) {
		free(worker);
		return NULL;
	}
	tb_note_narrowing();
	this_worker = worker;
	return worker;
}

void threadbox_worker_begin_step(struct threadbox_worker *worker, size_t policy_index,
				 int64_t *began)
{
	if (!*began)
		*began = tb_file_clock_now();
	if (worker->clocks && policy_index < THREADBOX_LAYERS_MAX)
		worker->clocks->began[policy_index] = *began;
}

bool threadbox_worker_is_current(const struct threadbox_worker *worker)
{
	return !worker->is_narrowed && worker->baseline_revision == tb_baseline_revision;
}

void threadbox_worker_free(struct threadbox_worker *worker)
{
	if (this_worker == worker)
		this_worker = NULL;
	free(worker);
}

void tb_note_narrowing(void)
{
	if (this_worker)
		this_worker->is_narrowed = true;
}
