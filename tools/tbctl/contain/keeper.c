// SPDX-License-Identifier: MIT
/* The first process of a contained run: it starts the command, watches it, and ends the tree. */

#include <linux/capability.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threadbox_tool.h>
#include <time.h>
#include <unistd.h>

#include "contain/keeper.h"
#include "contain/quantity.h"

/* In microseconds. */
#define PAUSE_MIN 10000
#define PAUSE_MAX 250000
/* Between those bounds, looking takes about a tenth of one CPU at most. */
#define PAUSE_PER_COST 10

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * MICROSECONDS + time.tv_nsec / 1000;
}

/* Or a program with file capabilities would keep those of the user namespace. */
static int drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capset, &header, none);
}

static int enter(void *context)
{
	struct keeper *keeper = context;

	if (keeper->cgroup && write(keeper->cgroup->members, "0", 1) < 0)
		return -1;
	if (limits_set_rlimits(keeper->limits, keeper->cgroup) < 0)
		return -1;
	keeper->start_time = read_clock(CLOCK_MONOTONIC);
	return geteuid() ? drop_capabilities() : 0;
}

static void kill_the_tree(void)
{
	/* Anywhere but in a pid namespace of its own, this would reach the user's other work. */
	if (getpid() == 1)
		kill(-1, SIGKILL);
}

static bool must_look(const struct keeper *keeper)
{
	const uint64_t *value = keeper->limits->value;

	return value[LIMIT_CPU_TIME] || value[LIMIT_MEMORY] || value[LIMIT_PROCESSES] ||
	       (keeper->measures && !keeper->cgroup);
}

/* Returns how long to leave it until the next look. */
static uint64_t look(const struct keeper *keeper)
{
	uint64_t before = read_clock(CLOCK_THREAD_CPUTIME_ID), pause;

	if (keeper->cgroup)
		cgroup_usage(keeper->cgroup, &keeper->report->usage);
	else
		usage_from_proc(&keeper->report->usage);
	pause = (read_clock(CLOCK_THREAD_CPUTIME_ID) - before) * PAUSE_PER_COST;
	return MIN(MAX(pause, PAUSE_MIN), PAUSE_MAX);
}

static int check(void *context, bool signalled)
{
	struct keeper *keeper = context;
	struct report *report = keeper->report;
	uint64_t now = read_clock(CLOCK_MONOTONIC) - keeper->start_time;
	uint64_t timeout = keeper->limits->value[LIMIT_TIMEOUT];

	report->started = true;
	report->usage.wall_time = now;
	if (report->limit != LIMIT_NONE)
		return -1;
	/* A signal may be the command's end, and so the last chance to count its tree. */
	if (must_look(keeper) && (signalled || now >= keeper->next_look))
		keeper->next_look = now + look(keeper);
	report->limit = limits_exceeded(keeper->limits, &report->usage);
	if (report->limit != LIMIT_NONE) {
		kill_the_tree();
		return -1;
	}
	if (must_look(keeper))
		return howmany(MIN(keeper->next_look, timeout ?: UINT64_MAX) - now, 1000);
	return timeout ? (int)MIN(howmany(timeout - now, 1000), INT_MAX) : -1;
}

static void finish(void *context)
{
	struct keeper *keeper = context;
	struct report *report = keeper->report;
	struct usage *usage = &report->usage;

	usage->wall_time = read_clock(CLOCK_MONOTONIC) - keeper->start_time;
	kill_the_tree();
	while (waitpid(-1, NULL, __WALL) > 0)
		;
	if (keeper->cgroup)
		cgroup_usage(keeper->cgroup, usage);
	else
		usage_from_reaped(usage);
	if (report->limit == LIMIT_NONE)
		report->limit = limits_exceeded(keeper->limits, usage);
	if (!keeper->cgroup)
		return;
	/* A cgroup is not charged for libraries that others loaded, so one process may be more. */
	usage_from_reaped(usage);
	cgroup_usage(keeper->cgroup, usage);
	usage->peak_memory = MAX(usage->peak_memory, cgroup_peak_memory(keeper->cgroup));
}

static void count_and_advise(const struct event *event, void *context)
{
	struct keeper *keeper = context;

	if (event->kind == EVENT_DROPPED || event->kind == EVENT_BROKEN ||
	    is_violation(event, keeper->advice.policy))
		keeper->report->violations++;
	advise(event, &keeper->advice);
}

void keep(struct keeper *keeper, struct launch *run)
{
	const struct watch watch = { keeper->relay, enter, check, finish };
	struct report *report = keeper->report;
	int status;

	keeper->advice.policy = run->policy;
	report->mode = tb_policy_mode(run->policy);
	run->watch = &watch;
	run->on_event = count_and_advise;
	run->context = keeper;
	status = launch(run);
	run->watch = NULL;
	advice_finish(&keeper->advice);
	advise_on_status(status);
	if (was_killed_by_compat(status))
		report->violations++;
	if (report->limit == LIMIT_NONE && keeper->limits->value[LIMIT_FILE_SIZE] &&
	    ended_by(status, SIGXFSZ))
		report->limit = LIMIT_FILE_SIZE;
	report->interrupted = run->interrupted;
	report->wait_status = status;
	report->finished = true;
}
