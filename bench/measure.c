// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

/* Batches are short, so that most see no timer tick and the median sees none. */
#define BATCH	20
#define BATCHES	51

long must_succeed(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

static long now(void)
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

static long median_cost(void (*work)(void))
{
	long costs[BATCHES];

	for (int i = 0; i < BATCHES; i++) {
		long start = now();

		for (int j = 0; j < BATCH; j++)
			work();
		costs[i] = (now() - start) / BATCH;
	}
	qsort(costs, BATCHES, sizeof(*costs), compare);
	return costs[BATCHES / 2];
}

long measure(void (*confine)(void), void (*work)(void))
{
	int result[2];
	pid_t child;
	long cost;

	must(pipe(result));
	fflush(stdout);
	child = must(fork());
	if (!child) {
		confine();
		median_cost(work); /* Warms the caches. */
		cost = median_cost(work);
		must(write(result[1], &cost, sizeof(cost)));
		_exit(0);
	}
	close(result[1]);
	if (read(result[0], &cost, sizeof(cost)) != sizeof(cost))
		errx(1, "a measurement died: see the error above, or dmesg");
	close(result[0]);
	must(waitpid(child, NULL, 0));
	return cost;
}
