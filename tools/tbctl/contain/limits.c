// SPDX-License-Identifier: MIT
/* The limits of a run, and the ways in which it can end. */

#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/output.h"
#include "contain/limits.h"
#include "contain/quantity.h"
#include "renames/renames.h"

static const struct {
	const char *name;
	enum quantity kind;
} table[] = {
	[LIMIT_TIMEOUT] = { "timeout", QUANTITY_DURATION },
	[LIMIT_CPU_TIME] = { "cpu-time", QUANTITY_DURATION },
	[LIMIT_MEMORY] = { "memory", QUANTITY_SIZE },
	[LIMIT_PROCESSES] = { "processes", QUANTITY_COUNT },
	[LIMIT_FILE_SIZE] = { "file-size", QUANTITY_SIZE },
	[LIMIT_OUTPUT_SIZE] = { "output-size", QUANTITY_SIZE },
	[LIMIT_STACK] = { "stack", QUANTITY_SIZE },
};

const char *limit_name(enum limit limit)
{
	return table[limit].name;
}

/* Unlike the other limits, this one is often a raise, which only the hard rlimit bounds. */
static void check_stack(const struct limits *limits)
{
	struct rlimit stack;

	if (getrlimit(RLIMIT_STACK, &stack) == 0 && limits->value[LIMIT_STACK] > stack.rlim_max)
		die("--stack %s is above the hard limit of %juK: ask for less, or raise ulimit -Hs",
		    limits->text[LIMIT_STACK], (uintmax_t)stack.rlim_max / 1024);
}

void limits_set(struct limits *limits, enum limit limit, const char *text)
{
	limits->text[limit] = text;
	limits->value[limit] = parse_quantity(text, table[limit].kind);
	if (!limits->value[limit])
		die("--%s cannot be \"%s\": give %s", limit_name(limit), text,
		    quantity_hint(table[limit].kind));
	if (limit == LIMIT_STACK)
		check_stack(limits);
}

bool limits_want_cgroup(const struct limits *limits)
{
	const uint64_t *value = limits->value;

	return value[LIMIT_CPU_TIME] || value[LIMIT_MEMORY] || value[LIMIT_PROCESSES];
}

void limits_warn_no_cgroup(const struct limits *limits, bool stays)
{
	const uint64_t *value = limits->value;
	const char *tasks = getuid() ? "; a brief excess of processes may only fail a fork" :
				       "; no rlimit holds back root's forks between polls";

	if (!limits_want_cgroup(limits))
		return;
	say("no delegated cgroup, so limits rest on rlimits and polling%s%s%s",
	    value[LIMIT_MEMORY] ? "; memory can overshoot, and only mapped pages count" : "",
	    value[LIMIT_CPU_TIME] ? "; CPU time misses children that nobody waits for" : "",
	    value[LIMIT_PROCESSES] ? tasks : "");
	if (stays)
		say("  the command stays in tbctl's cgroup, which may restrict it: for a cgroup "
		    "beneath, start tbctl with systemd-run%s --scope -p Delegate=yes",
		    getuid() ? " --user" : "");
}

/* A limit never becomes 0, which would mean that there is none. */
static uint64_t remainder_of(uint64_t limit, uint64_t used)
{
	return limit > used ? limit - used : MIN(limit, 1);
}

struct limits limits_left(const struct limits *limits, const struct usage *used)
{
	struct limits left = *limits;

	left.value[LIMIT_TIMEOUT] = remainder_of(left.value[LIMIT_TIMEOUT], used->wall_time);
	left.value[LIMIT_CPU_TIME] =
		remainder_of(left.value[LIMIT_CPU_TIME], used->user_time + used->system_time);
	return left;
}

static int lower_rlimit(int resource, rlim_t value)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) < 0)
		return -1;
	limit.rlim_cur = MIN(limit.rlim_cur, value);
	limit.rlim_max = MIN(limit.rlim_max, value);
	return setrlimit(resource, &limit);
}

/*
 * The rlimits on time and tasks are set just above the limits, so that the keeper sees the excess
 * and can report which limit was reached. Memory has no rlimit, because RLIMIT_AS and RLIMIT_DATA
 * count what is merely reserved, and fail an allocation without telling the keeper.
 */
int limits_set_rlimits(const struct limits *limits, bool in_cgroup)
{
	const uint64_t *value = limits->value;

	if (value[LIMIT_FILE_SIZE] && lower_rlimit(RLIMIT_FSIZE, value[LIMIT_FILE_SIZE]) < 0)
		return -1;
	if (value[LIMIT_STACK] &&
	    setrlimit(RLIMIT_STACK, &(struct rlimit){ value[LIMIT_STACK], value[LIMIT_STACK] }) < 0)
		return -1;
	if (in_cgroup)
		return 0;
	if (value[LIMIT_CPU_TIME] &&
	    lower_rlimit(RLIMIT_CPU, value[LIMIT_CPU_TIME] / MICROSECONDS + 2) < 0)
		return -1;
	if (!value[LIMIT_PROCESSES])
		return 0;
	/* The keeper's two threads count towards this rlimit, as do its optional ones. */
	return lower_rlimit(RLIMIT_NPROC, value[LIMIT_PROCESSES] + 3 + !!value[LIMIT_OUTPUT_SIZE] +
						  renames_have_thread());
}

enum limit limits_exceeded(const struct limits *limits, const struct usage *usage)
{
	const uint64_t *value = limits->value;
	const bool exceeded[LIMIT_NONE] = {
		[LIMIT_TIMEOUT] = usage->wall_time >= value[LIMIT_TIMEOUT],
		[LIMIT_CPU_TIME] = usage->user_time + usage->system_time >= value[LIMIT_CPU_TIME],
		[LIMIT_MEMORY] = usage->out_of_memory || usage->peak_memory > value[LIMIT_MEMORY],
		[LIMIT_PROCESSES] = usage->out_of_tasks || usage->tasks > value[LIMIT_PROCESSES],
		[LIMIT_OUTPUT_SIZE] = usage->out_of_output,
	};

	/*
	 * The limits are checked from last to first, because processes that run out of tasks or
	 * memory often exceed a time limit as a result.
	 */
	for (int limit = LIMIT_NONE - 1; limit >= 0; limit--)
		if (value[limit] && exceeded[limit])
			return limit;
	return LIMIT_NONE;
}
