// SPDX-License-Identifier: MIT
/* Prints the median cost of starting a command and waiting for it, in nanoseconds. */
#include <err.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "micro/micro.h"

#define RUNS_MAX 1001

static long run(char **argv)
{
	long start = now();
	int status;
	pid_t pid;

	if (posix_spawn(&pid, argv[0], NULL, NULL, argv, environ))
		errx(1, "cannot start %s", argv[0]);
	must(waitpid(pid, &status, 0));
	if (status)
		errx(1, "%s failed", argv[0]);
	return now() - start;
}

int main(int argc, char **argv)
{
	int runs = argc > 2 ? atoi(argv[1]) : 0;
	long costs[RUNS_MAX];

	if (runs < 1 || runs > RUNS_MAX)
		errx(2, "usage: spawn RUNS PROGRAM [ARGUMENT...], with 1 to %d runs", RUNS_MAX);
	for (int i = 0; i < runs; i++)
		costs[i] = run(argv + 2);
	report("spawn", median(costs, runs));
	return 0;
}
