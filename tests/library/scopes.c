// SPDX-License-Identifier: MIT
/* Scopes. */

#include <signal.h>

#include "support.h"

CASE(scopes_nest_and_end)
{
	struct threadbox_policy *wide = denying("rpath threading"), *narrow = denying("");
	struct threadbox_scope outer, inner, refused;
	struct threadbox_sandbox sandbox;

	CHECK(threadbox_scope_enter(wide, &outer) == 0 && threadbox_can_start_thread());
	CHECK(threadbox_scope_enter(narrow, &inner) == 0 && !threadbox_can_start_thread());
	CHECK(threadbox_current(&sandbox) == 1 && sandbox.scopes == 2 && !can_read("/etc/passwd"));
	CHECK(threadbox_scope_enter(wide, &refused) == -1 && errno == EPERM);
	CHECK(threadbox_scope_leave(&inner) == 0 && can_read("/etc/passwd"));
	CHECK(threadbox_scope_leave(&inner) == -1 && errno == EINVAL);
	CHECK(has_promises("rpath threading"));
	CHECK(threadbox_scope_leave(&outer) == 0 && unconfined());
}

CASE(leaving_out_of_order_kills)
{
	struct threadbox_scope outer, inner;
	pid_t child = fork();

	if (!child) {
		CHECK(threadbox_scope_enter(denying("rpath"), &outer) == 0);
		CHECK(threadbox_scope_enter(denying(""), &inner) == 0);
		threadbox_scope_leave(&outer);
		_exit(0);
	}
	CHECK(status_of(child) == SIGKILL);
}

static void fork_inside(struct threadbox_policy *policy, bool child_is_free)
{
	struct threadbox_scope scope, own;
	pid_t child;

	CHECK(threadbox_scope_enter(policy, &scope) == 0);
	child = fork();
	if (!child) {
		CHECK(threadbox_scope_leave(&scope) == 0);
		CHECK(threadbox_scope_enter(denying(""), &own) == 0 && has_promises(""));
		CHECK(threadbox_scope_leave(&own) == 0);
		CHECK(can_read("/etc/passwd") == child_is_free);
		_exit(0);
	}
	CHECK(status_of(child) == 0 && !can_read("/etc/passwd"));
	CHECK(threadbox_scope_leave(&scope) == 0 && unconfined());
}

CASE(fork_in_a_scope)
{
	fork_inside(denying("proc"), true);
}

CASE(fork_in_an_inherited_scope)
{
	struct threadbox_policy *policy = denying("proc");

	CHECK(threadbox_policy_set(policy, "inherit", "true") == 0);
	fork_inside(policy, false);
}

/* In complain mode a wrong key is refused, and does not kill. */
CASE(a_refused_leave_keeps_the_key)
{
	struct threadbox_policy *complaining = threadbox_policy_new("", NULL);
	struct threadbox_scope outer, inner;

	CHECK(threadbox_policy_set(complaining, "complain", "true") == 0);
	CHECK(threadbox_scope_enter(denying(""), &outer) == 0);
	CHECK(threadbox_scope_enter(complaining, &inner) == 0);
	CHECK(threadbox_scope_leave(&outer) == -1 && errno == EPERM);
	CHECK(threadbox_scope_leave(&inner) == 0);
	CHECK(threadbox_scope_leave(&outer) == 0 && unconfined());
}
