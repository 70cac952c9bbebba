// SPDX-License-Identifier: MIT
/* The process ceiling. */

#include <pthread.h>

#include "support.h"

static void *expect_ceiling(void *gate)
{
	struct threadbox_sandbox sandbox;

	if (gate)
		pthread_barrier_wait(gate);
	CHECK(threadbox_current(&sandbox) == 1 && sandbox.ceilings == 1 && sandbox.layers == 0);
	CHECK(!can_read("/etc/passwd"));
	return NULL;
}

CASE(ceiling_binds_threads_and_children)
{
	pthread_barrier_t gate;
	pthread_t early_thread, late_thread;
	pid_t child;

	pthread_barrier_init(&gate, NULL, 2);
	CHECK(pthread_create(&early_thread, NULL, expect_ceiling, &gate) == 0);
	CHECK(threadbox_restrict_process(denying("proc threading")) == 0);
	CHECK(threadbox_restrict_process(denying("proc threading")) == 0);
	expect_ceiling(&gate);
	CHECK(pthread_create(&late_thread, NULL, expect_ceiling, NULL) == 0);
	CHECK(pthread_join(early_thread, NULL) == 0 && pthread_join(late_thread, NULL) == 0);
	child = fork();
	if (!child) {
		expect_ceiling(NULL);
		_exit(0);
	}
	CHECK(status_of(child) == 0);
}

CASE(ceiling_needs_an_unconfined_thread)
{
	struct threadbox_policy *policy = denying("");
	struct threadbox_scope scope;

	CHECK(threadbox_restrict_process(NULL) == -1 && errno == EINVAL);
	CHECK(threadbox_scope_enter(policy, &scope) == 0);
	CHECK(threadbox_restrict_process(policy) == -1 && errno == EPERM);
	CHECK(threadbox_scope_leave(&scope) == 0 && unconfined());
	CHECK(threadbox_restrict_process(policy) == 0);
	expect_ceiling(NULL);
}
