// SPDX-License-Identifier: MIT
/* Calls from many threads, over fork(), and from signal handlers. */

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "support.h"

static atomic_bool stop;

static void *keep_confining(void *promises)
{
	do
		CHECK(permissions(promises, NULL, false) == 0 && has_promises(promises));
	while (!stop);
	return NULL;
}

CASE(fork_among_busy_threads)
{
	static char promises[][16] = { "rpath", "net", "unix id", "" };
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		CHECK(pthread_create(&threads[i], NULL, keep_confining, promises[i]) == 0);
	for (int i = 0; i < 50; i++) {
		pid_t child = fork();
		int status;

		if (!child) {
			CHECK(permissions("wpath", NULL, false) == 0 && has_promises("wpath"));
			_exit(0);
		}
		CHECK(waitpid(child, &status, 0) == child && status == 0);
	}
	stop = true;
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static struct threadbox_policy *for_handler;

static void confine(int number)
{
	(void)number;
	threadbox_policy_apply(for_handler);
}

static void interrupt(void)
{
	raise(SIGUSR1);
}

/* Older fork handlers run later, so this one runs while the library holds its lock. */
static void interrupt_forks(void)
{
	signal(SIGUSR1, SIG_IGN);
	pthread_atfork(interrupt, NULL, NULL);
}

__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = interrupt_forks;

CASE(entering_from_a_signal_handler)
{
	pid_t child;

	for_handler = compiled("proc");
	signal(SIGUSR1, confine);
	child = fork();
	if (!child)
		_exit(0);
	CHECK(waitpid(child, NULL, 0) == child && has_promises("proc"));
}

static volatile sig_atomic_t scopes_in_handler;

static void use_a_scope(int number)
{
	struct threadbox_scope scope;

	(void)number;
	CHECK(threadbox_scope_enter(for_handler, &scope) == 0 && has_promises(""));
	CHECK(threadbox_scope_leave(&scope) == 0);
	scopes_in_handler++;
}

/* The second signal comes in the middle of fork(): see interrupt_forks(). */
CASE(scope_in_a_signal_handler)
{
	struct threadbox_scope scope;
	pid_t child;

	for_handler = compiled("");
	signal(SIGUSR1, use_a_scope);
	CHECK(threadbox_scope_enter(compiled("proc"), &scope) == 0);
	interrupt();
	child = fork();
	if (!child)
		_exit(0);
	CHECK(status_of(child) == 0 && scopes_in_handler == 2 && has_promises("proc"));
	CHECK(threadbox_scope_leave(&scope) == 0 && unconfined());
}
