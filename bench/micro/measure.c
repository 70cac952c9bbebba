// SPDX-License-Identifier: MIT
/* The clock. Under --icount a nanosecond is an instruction. */
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "micro.h"

/* Few of them see a cold cache or a timer tick, and the median sees neither. */
#define SAMPLES 51
#define ROUNDS 7
/* Work that takes millions of instructions would need minutes for a full round of samples. */
#define ROUND_NANOSECONDS 20000000

long must_succeed(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

long now(void)
{
	struct timespec time;

	must(clock_gettime(CLOCK_MONOTONIC, &time));
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static int compare(const void *one, const void *other)
{
	long a = *(const long *)one, b = *(const long *)other;

	return (a > b) - (a < b);
}

long median(long *samples, size_t count)
{
	qsort(samples, count, sizeof(*samples), compare);
	return samples[count / 2];
}

static long median_cost(void (*work)(void), int batch)
{
	long costs[SAMPLES], deadline = now() + ROUND_NANOSECONDS;
	int taken = 0;

	do {
		long before = now(), start = now();

		for (int j = 0; j < batch; j++)
			work();
		costs[taken++] = (now() - start - (start - before)) / batch;
	} while (taken < SAMPLES && now() < deadline);
	return median(costs, taken);
}

/*
 * The guest's allocator frees an empty slab at once, so an object that is alone in one costs a
 * page on every call. Each round holds one more such object, and the cheapest is clear of that.
 */
long cost_of(void (*work)(void), int batch, int (*hold)(void))
{
	long cheapest = LONG_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		long cost;

		hold();
		cost = median_cost(work, batch);
		cheapest = cost < cheapest ? cost : cheapest;
	}
	return cheapest;
}

void report(const char *name, long value)
{
	printf("%s %ld\n", name, value);
}
