// SPDX-License-Identifier: MIT
/* What a C program is told of its violations. */

#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "support.h"

static void *has_a_violation(void *unused)
{
	(void)unused;
	return (void *)threadbox_last_violation();
}

CASE(the_last_violation_names_its_cure_and_is_the_threads_own)
{
	const struct threadbox_violation *last;
	void *of_other_thread;
	pthread_t other;

	CHECK(!threadbox_last_violation());
	CHECK(threadbox_policy_apply(denying("threading")) == 0);
	// cppcheck-suppress leakReturnValNotUsed ; The call is refused, so nothing is opened.
	CHECK(socket(AF_INET, SOCK_STREAM, 0) < 0 && !can_read("/etc/passwd"));
	last = threadbox_last_violation();
	CHECK(errno == EPERM && last && last->refused && !last->is_in_work);
	CHECK(!strcmp(last->promise, "rpath") && !strcmp(last->operation, "read"));
	CHECK(!strcmp(last->target, "/etc/passwd") && !strcmp(last->cure, "read = /etc/passwd"));
	CHECK(threadbox_last_violation() == last);
	CHECK(!pthread_create(&other, NULL, has_a_violation, NULL));
	CHECK(!pthread_join(other, &of_other_thread) && !of_other_thread);
}

CASE(a_step_tells_of_its_violations_in_order)
{
	struct threadbox_policy *policy = threadbox_policy_for_work(compiled(""));
	struct threadbox_violation *taken;
	struct threadbox_scope step;
	int64_t began = 0;

	CHECK(threadbox_step_enter(policy, &began, &step) == 0 && !threadbox_has_violations());
	CHECK(!can_read("/etc/passwd") && !can_read("/etc/passwd") && fork() < 0);
	CHECK(threadbox_scope_leave(&step) == 0 && threadbox_has_violations());
	threadbox_policy_free(policy);
	taken = threadbox_take_violations();
	CHECK(taken->count == 2 && taken->is_first && taken->is_in_work);
	CHECK(!strcmp(taken->next->cure, "promises = proc") && !taken->next->next);
	threadbox_violations_free(taken);
	CHECK(!threadbox_has_violations() && !threadbox_take_violations());
}

CASE(the_mode_reaches_work_alone)
{
	struct threadbox_sandbox sandbox;

	setenv("THREADBOX_MODE", "report", true);
	CHECK(threadbox_policy_apply(threadbox_policy_for_work(compiled(""))) == 0);
	CHECK(can_read("/etc/passwd") && !threadbox_last_violation()->refused);
	CHECK(threadbox_permissions("", NULL, false) == 0);
	CHECK(threadbox_current(&sandbox) && !strcmp(sandbox.mode, "kill"));
	setenv("THREADBOX_MODE", "none", true);
	CHECK(!threadbox_mode() && errno == EINVAL);
}
