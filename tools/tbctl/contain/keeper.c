// SPDX-License-Identifier: MIT
/* The first process of a contained run: it starts the command, watches it, and ends the tree. */

#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <threadbox_tool.h>
#include <time.h>
#include <unistd.h>

#include "common/backlog.h"
#include "common/namespaces.h"
#include "common/output.h"
#include "contain/keeper.h"
#include "contain/meter.h"
#include "contain/quantity.h"
#include "contain/signals.h"
#include "observer/observer.h"

/* These bound the pause between two samples of resource usage, in microseconds. */
#define PAUSE_MIN 10000
#define PAUSE_MAX 250000
/*
 * Within those bounds, the pause is this many times the cost of a sample, so that sampling takes
 * about a tenth of one CPU at most.
 */
#define PAUSE_PER_COST 10

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * MICROSECONDS + time.tv_nsec / 1000;
}

static int enter_limits(void *context)
{
	struct keeper *keeper = context;

	if (keeper->cgroup && write(keeper->cgroup->members, "0", 1) < 0)
		return -1;
	if (limits_set_rlimits(keeper->limits, keeper->cgroup) < 0)
		return -1;
	if (keeper->meter && meter_enter(keeper->meter) < 0)
		return -1;
	if (keeper->keeps_signals_inside && keep_signals_inside() < 0)
		return -1;
	keeper->start_time = read_clock(CLOCK_MONOTONIC);
	return geteuid() ? drop_capabilities() : 0;
}

static void kill_the_tree(void)
{
	/* Outside the keeper's own pid namespace, this would kill the user's other processes. */
	if (getpid() == 1)
		kill(-1, SIGKILL);
}

/* Printing may wait for a reader, and no limit is enforced meanwhile, so the tree dies first. */
static void stop_and_print(void)
{
	kill_the_tree();
	backlog_finish();
}

static void begin_run(void *context)
{
	const struct keeper *keeper = context;

	keeper->report->started = true;
	if (keeper->started_fd)
		write_all(keeper->started_fd, "\n", 1);
	backlog_start();
	atexit(stop_and_print);
	if (keeper->meter)
		meter_start(keeper->meter);
}

static bool needs_sampling(const struct keeper *keeper)
{
	return limits_want_cgroup(keeper->limits) || (keeper->measures && !keeper->cgroup);
}

/* Updates the usage in the report, and returns how long to wait before the next sample. */
static uint64_t sample_usage(const struct keeper *keeper)
{
	uint64_t before = read_clock(CLOCK_THREAD_CPUTIME_ID), pause;

	if (keeper->cgroup)
		cgroup_usage(keeper->cgroup, &keeper->report->usage);
	else
		usage_from_proc(&keeper->report->usage);
	pause = (read_clock(CLOCK_THREAD_CPUTIME_ID) - before) * PAUSE_PER_COST;
	return MIN(MAX(pause, PAUSE_MIN), PAUSE_MAX);
}

static int enforce_limits(void *context, bool signalled)
{
	struct keeper *keeper = context;
	struct report *report = keeper->report;
	uint64_t now = read_clock(CLOCK_MONOTONIC) - keeper->start_time;
	uint64_t timeout = keeper->limits->value[LIMIT_TIMEOUT];

	report->usage.wall_time = now;
	if (report->limit != LIMIT_NONE)
		return -1;
	/*
	 * A signal may mean that the command has ended, which makes this the last chance to measure
	 * its processes.
	 */
	if (needs_sampling(keeper) && (signalled || now >= keeper->next_sample))
		keeper->next_sample = now + sample_usage(keeper);
	report->limit = limits_exceeded(keeper->limits, &report->usage);
	if (report->limit != LIMIT_NONE) {
		kill_the_tree();
		return -1;
	}
	if (needs_sampling(keeper))
		return howmany(MIN(keeper->next_sample, timeout ?: UINT64_MAX) - now, 1000);
	return timeout ? (int)MIN(howmany(timeout - now, 1000), INT_MAX) : -1;
}

static void finish_run(void *context)
{
	struct keeper *keeper = context;
	struct report *report = keeper->report;
	struct usage *usage = &report->usage;

	usage->wall_time = read_clock(CLOCK_MONOTONIC) - keeper->start_time;
	kill_the_tree();
	while (waitpid(-1, NULL, __WALL) > 0)
		;
	usage->out_of_output = keeper->meter && meter_finish(keeper->meter);
	if (keeper->cgroup)
		cgroup_usage(keeper->cgroup, usage);
	else
		usage_from_reaped(usage);
	if (report->limit == LIMIT_NONE)
		report->limit = limits_exceeded(keeper->limits, usage);
	if (!keeper->cgroup)
		return;
	/*
	 * A cgroup is not charged for libraries that others loaded, so the peak of a single process
	 * may exceed the cgroup's.
	 */
	usage_from_reaped(usage);
	cgroup_usage(keeper->cgroup, usage);
	usage->peak_memory = MAX(usage->peak_memory, cgroup_peak_memory(keeper->cgroup));
}

/* The time that the observer takes after the command's end counts towards the timeout too. */
static int time_left(void *context)
{
	struct keeper *keeper = context;
	uint64_t now = read_clock(CLOCK_MONOTONIC) - keeper->start_time;
	uint64_t timeout = keeper->limits->value[LIMIT_TIMEOUT];

	if (!timeout || now < timeout)
		return timeout ? (int)MIN(howmany(timeout - now, 1000), INT_MAX) : -1;
	if (keeper->report->limit == LIMIT_NONE)
		keeper->report->limit = LIMIT_TIMEOUT;
	return 0;
}

static void count_and_advise(const struct event *event, void *context)
{
	struct keeper *keeper = context;

	if (event->kind == EVENT_DROPPED || event->kind == EVENT_BROKEN ||
	    is_violation(event, keeper->advice.policy))
		keeper->report->violations++;
	advise(event, &keeper->advice);
}

void keeper_run(struct keeper *keeper, struct launch *run)
{
	const struct watch watch = { keeper->relay, enter_limits, begin_run, enforce_limits,
				     finish_run, time_left };
	struct report *report = keeper->report;
	int status;

	keeper->advice.policy = run->policy;
	if (keeper->limits->value[LIMIT_OUTPUT_SIZE])
		keeper->meter = meter_open(keeper->limits->value[LIMIT_OUTPUT_SIZE], kill_the_tree);
	if (keeper->events_fd >= 0) {
		run->observer = observer_open(keeper->events_fd, keeper->answers_fd, kill_the_tree);
		run->flags |= THREADBOX_RUN_OBSERVED;
	}
	run->watch = &watch;
	run->on_event = count_and_advise;
	run->context = keeper;
	status = launch_and_wait(run);
	run->watch = NULL;
	if (report->limit == LIMIT_NONE && keeper->limits->value[LIMIT_FILE_SIZE] &&
	    ended_by(status, SIGXFSZ))
		report->limit = LIMIT_FILE_SIZE;
	report->aborted = run->observer && observer_has_aborted(run->observer);
	report->interrupted = run->interrupted;
	report->was_killed = run->was_killed || (WIFSIGNALED(status) && report->violations &&
						 report->mode == THREADBOX_MODE_KILL);
	report->violations += run->refused_requests;
	report->wait_status = status;
	report->finished = true;
	if (run->policy) {
		report->violations += was_killed_unseen(&keeper->advice, status);
		advice_finish(&keeper->advice, run, status);
	}
	backlog_finish();
}
