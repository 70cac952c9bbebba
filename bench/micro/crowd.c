// SPDX-License-Identifier: MIT
/* Many confined threads at once: what they cost each other, and the kernel's memory. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <threadbox.h>
#include <unistd.h>

#include "micro.h"

#define STACK_SIZE (64 * 1024)

static const struct sandbox *chosen;
static pthread_barrier_t barrier;
static void (*order)(void);

static void *obey(void *unused)
{
	for (;;) {
		pthread_barrier_wait(&barrier);
		order();
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

static void tell_all(void (*what)(void))
{
	order = what;
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
}

static void rest(void)
{
}

static void prove_chosen(void)
{
	prove(chosen, 0);
}

static void start_crowd(int threads)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_SIZE);
	pthread_attr_setguardsize(&small, 0);
	pthread_barrier_init(&barrier, NULL, threads + 1);
	for (int i = 0; i < threads; i++)
		if (pthread_create(&thread, &small, obey, NULL))
			errx(1, "cannot start thread %d", i);
}

static void prepare(const struct sandbox *sandbox)
{
	chosen = sandbox;
	make_tree(0);
	sandbox->prepare(0);
}

/* The measuring thread comes last, where a search would take longest to find it. */
void measure_crowd(const struct sandbox *sandbox, int threads)
{
	prepare(sandbox);
	start_crowd(threads);
	tell_all(sandbox->enter);
	tell_all(prove_chosen);
	sandbox->enter();
	report_calls();
	prove_chosen();
}

static long slab_bytes(void)
{
	int refresh = must(open("/proc/sys/vm/stat_refresh", O_WRONLY));
	FILE *file = fopen("/proc/meminfo", "r");
	char line[128];
	long kib = -1;

	must(write(refresh, "1", 1));
	close(refresh);
	while (file && kib < 0 && fgets(line, sizeof(line), file))
		sscanf(line, "SUnreclaim: %ld", &kib);
	if (file)
		fclose(file);
	return must(kib) * 1024;
}

static void report_growth(const char *name, int threads, long *bytes)
{
	long before = *bytes;

	*bytes = slab_bytes();
	report(name, (*bytes - before) / threads);
}

/* It narrows the prepared policy, or the kernel would keep nothing. */
static void declare_own_policy(void)
{
	struct threadbox_sandbox now_in;

	must(threadbox_permissions("rpath", "bench", false));
	if (!threadbox_current(&now_in) || now_in.layers != 2)
		errx(1, "the second declaration made no layer");
}

void measure_memory(const struct sandbox *sandbox, int threads)
{
	long bytes;

	prepare(sandbox);
	bytes = slab_bytes();
	start_crowd(threads);
	tell_all(rest);
	report_growth("thread", threads, &bytes);
	tell_all(sandbox->enter);
	report_growth("prepared", threads, &bytes);
	tell_all(prove_chosen);
	if (sandbox != &with_threadbox)
		return;
	bytes = slab_bytes();
	tell_all(declare_own_policy);
	report_growth("own", threads, &bytes);
}
