// SPDX-License-Identifier: MIT
/* What it costs to enter a sandbox that is prepared. */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <threadbox.h>
#include <unistd.h>

#include "micro.h"

#define THREADS 31
/* The kernel makes tokens a dozen at a time, and each scope is to bear its share. */
#define SCOPE_BATCH 48

struct sample {
	const struct sandbox *sandbox;
	int rules;
	long cost;
};

static void *confine_once(void *argument)
{
	struct sample *sample = argument;
	long before, start, end;

	prove(&no_sandbox, sample->rules);
	before = now();
	start = now();
	sample->sandbox->enter();
	end = now();
	sample->cost = (end - start) - (start - before);
	prove(sample->sandbox, sample->rules);
	return NULL;
}

void measure_confining(const struct sandbox *sandbox, int rules)
{
	long costs[THREADS];

	make_tree(rules);
	sandbox->prepare(rules);
	for (int i = 0; i < THREADS; i++) {
		struct sample sample = { sandbox, rules, 0 };
		pthread_t thread;

		if (pthread_create(&thread, NULL, confine_once, &sample) ||
		    pthread_join(thread, NULL))
			errx(1, "cannot run a thread");
		costs[i] = sample.cost;
	}
	report("confine", median(costs, THREADS));
}

static void enter_and_leave(void)
{
	struct threadbox_scope scope;

	must(threadbox_scope_enter(prepared_policy, &scope));
	must(threadbox_scope_leave(&scope));
}

static void *stay_confined(void *confined)
{
	with_threadbox.enter();
	sem_post(confined);
	pause();
	return NULL;
}

static int park_confined_thread(void)
{
	static sem_t confined;
	pthread_t thread;

	sem_init(&confined, 0, 0);
	if (pthread_create(&thread, NULL, stay_confined, &confined))
		errx(1, "cannot start a thread");
	return must(sem_wait(&confined));
}

void measure_scope(const struct sandbox *sandbox, int rules)
{
	struct threadbox_scope scope;

	if (sandbox != &with_threadbox)
		errx(1, "only threadbox has scopes");
	make_tree(rules);
	sandbox->prepare(rules);
	report("scope", cost_of(enter_and_leave, SCOPE_BATCH, park_confined_thread));
	must(threadbox_scope_enter(prepared_policy, &scope));
	prove(sandbox, rules);
	must(threadbox_scope_leave(&scope));
	prove(&no_sandbox, rules);
}
