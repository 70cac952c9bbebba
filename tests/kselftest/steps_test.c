// SPDX-License-Identifier: GPL-2.0-only
/* Scopes for work that moves between threads: they end in any order, and intersect. */
#include "common.h"

#include <time.h>

TEST(rights_come_back)
{
	__u64 token = enter_step(0, DENY);

	EXPECT_EQ(EPERM, try_reading());
	EXPECT_EQ(1, state().scopes);
	ASSERT_EQ(0, leave(token));
	EXPECT_EQ(0, try_reading());
	EXPECT_EQ(0, state().layers);
}

TEST(steps_end_in_any_order)
{
	static const unsigned int lacking[] = { RPATH, NET, PROC };

	for (int order = 0; order < 6; order++) {
		unsigned int expected = ALL & ~(RPATH | NET | PROC);
		__u64 tokens[3];

		for (int i = 0; i < 3; i++)
			tokens[i] = enter_step(ALL & ~lacking[i], DENY);
		for (int i = 0; i < 3; i++) {
			int which = (order + (order < 3 ? i : 3 - i)) % 3;

			ASSERT_EQ(0, leave(tokens[which]));
			expected |= lacking[which];
			EXPECT_EQ(expected, state().promises);
			EXPECT_EQ((expected & RPATH) ? 0 : EPERM, try_reading());
		}
	}
	EXPECT_EQ(0, state().layers);
}

TEST(a_step_that_promises_more_gains_nothing)
{
	confine(NET, DENY);
	enter_step(RPATH | NET, DENY);
	EXPECT_EQ(NET, state().promises);
	EXPECT_EQ(EPERM, try_reading());
}

TEST(what_promises_more_inside_a_step_gains_nothing)
{
	__u64 token = enter_step(NET, DENY);

	scope(RPATH | NET, DENY);
	confine(RPATH, DENY);
	EXPECT_EQ(EPERM, try_reading());
	ASSERT_EQ(0, leave(token));
	EXPECT_EQ(0, try_reading());
	EXPECT_EQ(RPATH, state().promises);
}

TEST(a_step_between_two_scopes_does_not_let_the_inner_promise_more)
{
	scope(NET, DENY);
	enter_step(ALL, DENY);
	EXPECT_EQ(EPERM, enter_once(THREADBOX_ENTER_SCOPE, policy_of(RPATH, DENY)));
}

TEST(a_scope_can_end_before_a_step_inside_it)
{
	__u64 outer = scope(RPATH, DENY), inner = enter_step(NET, DENY);

	ASSERT_EQ(0, leave(outer));
	EXPECT_EQ(NET, state().promises);
	EXPECT_EQ(0, leave(inner));
}

static int leave_outer_scope_across_a_step(void)
{
	__u64 outer = scope(0, DENY);

	scope(0, DENY);
	enter_step(0, DENY);
	return leave(outer);
}

static int leave_twice(void)
{
	__u64 token = enter_step(0, DENY);

	enter_step(0, DENY);
	return leave(token) ?: leave(token);
}

TEST(a_bad_token_kills)
{
	EXPECT_EQ(KILLED, IN_CHILD(leave(enter_step(0, DENY) ^ 2)));
	EXPECT_EQ(KILLED, IN_CHILD(leave_twice()));
	EXPECT_EQ(KILLED, IN_CHILD(leave_outer_scope_across_a_step()));
	EXPECT_EQ(KILLED, IN_CHILD(exec_and("leave", format("%llu", enter_step(PROC, DENY)))));
}

static void *promise_more(void *unused)
{
	return (void *)(long)(declare(ALL, DENY) || state().scopes || try_reading() != EPERM);
}

TEST(a_thread_inherits_a_step_for_good_and_may_promise_more_in_vain)
{
	step_from(inherited_policy_of(THREADING, DENY), &(__s64){ 0 });
	EXPECT_EQ(0, in_thread(promise_more, NULL));
}

static __s64 time_of(clockid_t clock)
{
	struct timespec time;

	must(clock_gettime(clock, &time));
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

TEST(the_first_step_says_when_the_work_began)
{
	__s64 before = time_of(CLOCK_REALTIME_COARSE), began = 0;

	step_from(policy_of(0, DENY), &began);
	EXPECT_LE(before, began);
	EXPECT_GE(time_of(CLOCK_REALTIME), began);
	began = 12345;
	step_from(policy_of(0, DENY), &began);
	EXPECT_EQ(12345, began);
}

TEST(bad_arguments_change_nothing)
{
	size_t page = getpagesize();
	char *pages = shared_memory(2 * page);
	struct threadbox_step *work = (void *)(pages + page - sizeof(work->scope));

	*work = (struct threadbox_step){ policy_of(0, DENY) };
	must(mprotect(pages + page, page, PROT_READ));
	EXPECT_EQ(EFAULT, error_of(sized(THREADBOX_ENTER_STEP, work)));
	work->scope.policy_id++;
	EXPECT_EQ(EBADF, error_of(sized(THREADBOX_ENTER_STEP, work)));
	EXPECT_EQ(0, state().layers);
}

TEST(a_stray_write_cannot_outlive_a_step)
{
	__u64 token = enter_step(RPATH, DENY);

	EXPECT_EQ(EPERM, promise(""));
	EXPECT_EQ(0, leave(token));
	EXPECT_EQ(0, state().layers);
}

TEST_HARNESS_MAIN
