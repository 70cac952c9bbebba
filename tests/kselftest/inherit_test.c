// SPDX-License-Identifier: GPL-2.0-only
/* Which layers a new thread or process keeps. */
#include "common.h"

#define SPAWN (PROC | THREADING)

static void bequeath(unsigned int promises, int mode)
{
	must(-enter_once(THREADBOX_DECLARE, inherited_policy_of(promises, mode)));
}

static void *read_in_thread(void *unused)
{
	return (void *)(long)try_reading();
}

static void *read_in_child(void *unused)
{
	return (void *)(long)IN_CHILD(try_reading());
}

TEST(every_generation_keeps_it)
{
	bequeath(SPAWN, DENY);
	EXPECT_EQ(EPERM, in_thread(read_in_thread, NULL));
	EXPECT_EQ(EPERM, IN_CHILD(try_reading()));
	EXPECT_EQ(EPERM, IN_CHILD(in_thread(read_in_child, NULL)));
	EXPECT_EQ(EPERM, IN_CHILD(exec_and("read", "/")));
	EXPECT_EQ(EPERM, IN_CHILD(declare(RPATH, DENY)));
}

TEST(the_mode_and_name_come_along)
{
	int log = log_open();

	bequeath(SPAWN, KILL);
	EXPECT_EQ(KILLED, IN_CHILD(try_reading()));
	EXPECT_HAS(log_lines(log, false), "rpath promise: denied for Thread: %s ", SANDBOX_NAME);
}

TEST(only_the_layers_that_say_so)
{
	confine(SPAWN | RPATH | NET, DENY);
	bequeath(SPAWN | RPATH, DENY);
	confine(SPAWN, DENY);
	EXPECT_EQ(1, IN_CHILD(state().layers));
	EXPECT_EQ(SPAWN | RPATH, IN_CHILD(exec_helper()));
}

TEST(the_same_promises_can_become_inherited)
{
	confine(SPAWN, DENY);
	bequeath(SPAWN, DENY);
	confine(SPAWN, DENY);
	EXPECT_EQ(EPERM, IN_CHILD(try_reading()));
}

TEST(a_plain_scope_stays_behind)
{
	__u64 token = scope(SPAWN, DENY);

	EXPECT_EQ(0, IN_CHILD(try_reading()));
	EXPECT_EQ(0, in_thread(read_in_thread, NULL));
	EXPECT_EQ(KILLED, IN_CHILD(leave(token)));
	EXPECT_EQ(0, leave(token));
}

TEST(a_child_cannot_leave_an_inherited_scope)
{
	__u64 token = scope_from(inherited_policy_of(SPAWN, DENY));

	EXPECT_EQ(EPERM, IN_CHILD(try_reading()));
	EXPECT_EQ(0, IN_CHILD(state().scopes));
	EXPECT_EQ(KILLED, IN_CHILD(leave(token)));
	EXPECT_EQ(0, leave(token));
	EXPECT_EQ(0, IN_CHILD(try_reading()));
}

static void *read_after(void *gate)
{
	pthread_barrier_wait(gate);
	return read_in_thread(NULL);
}

TEST(a_thread_keeps_a_scope_that_its_parent_has_left)
{
	__u64 token = scope_from(inherited_policy_of(SPAWN, DENY));
	pthread_barrier_t gate;
	pthread_t thread;
	void *error;

	pthread_barrier_init(&gate, NULL, 2);
	thread = start_thread(read_after, &gate);
	ASSERT_EQ(0, leave(token));
	pthread_barrier_wait(&gate);
	pthread_join(thread, &error);
	EXPECT_EQ(EPERM, (long)error);
}

TEST_HARNESS_MAIN
