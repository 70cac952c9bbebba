// SPDX-License-Identifier: GPL-2.0-only
/* The ceiling binds a whole process and its descendants, for good. */
#include "common.h"

#include <semaphore.h>
#include <sys/sendfile.h>

#define SPAWN		(PROC | THREADING)
#define RACERS		48

static int ceiling(unsigned int promises, int mode)
{
	return enter_once(THREADBOX_RESTRICT_PROCESS, policy_of(promises, mode));
}

static void *read_in_thread(void *unused)
{
	return (void *)(long)try_reading();
}

static void *read_in_child(void *unused)
{
	return (void *)(long)IN_CHILD(try_reading());
}

static void *read_after_exec(void *unused)
{
	return (void *)(long)exec_and("read", "/");
}

static pthread_barrier_t gate;
static void *(*sibling_task)(void *);

static void *wait_then_work(void *unused)
{
	pthread_barrier_wait(&gate);
	pthread_barrier_wait(&gate);
	return sibling_task(NULL);
}

/* Runs @task in a thread that is older than the ceiling. */
static int in_sibling(void *(*task)(void *), int mode)
{
	pthread_t thread;
	void *result;

	sibling_task = task;
	pthread_barrier_init(&gate, NULL, 2);
	thread = start_thread(wait_then_work, NULL);
	pthread_barrier_wait(&gate);
	if (mode != UNCONFINED)
		must(-ceiling(SPAWN, mode));
	pthread_barrier_wait(&gate);
	pthread_join(thread, &result);
	return (long)result;
}

TEST(a_running_sibling_cannot_shed_it)
{
	void *(*const tasks[])(void *) = { read_in_thread, read_in_child, read_after_exec };

	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		EXPECT_EQ(0, IN_CHILD(in_sibling(tasks[i], UNCONFINED)));
		EXPECT_EQ(0, IN_CHILD(in_sibling(tasks[i], COMPLAIN)));
		EXPECT_EQ(EPERM, IN_CHILD(in_sibling(tasks[i], DENY)));
	}
	EXPECT_EQ(KILLED, IN_CHILD(in_sibling(read_in_thread, KILL)));
	EXPECT_EQ(0, try_reading());
	wait_until_nothing_lives();
}

TEST(no_descendant_sheds_it)
{
	ASSERT_EQ(0, ceiling(SPAWN, DENY));
	EXPECT_EQ(EPERM, try_reading());
	EXPECT_EQ(EPERM, in_thread(read_in_thread, NULL));
	EXPECT_EQ(EPERM, IN_CHILD(try_reading()));
	EXPECT_EQ(EPERM, IN_CHILD(in_thread(read_in_child, NULL)));
	EXPECT_EQ(EPERM, IN_CHILD(exec_and("read", "/")));
	EXPECT_EQ(EPERM, IN_CHILD(in_thread(read_after_exec, NULL)));
}

TEST(no_later_layer_loosens_it)
{
	__u64 token;

	ASSERT_EQ(0, ceiling(SPAWN, DENY));
	ASSERT_EQ(0, ceiling(ALL, COMPLAIN));
	token = scope(ALL, DENY);
	EXPECT_EQ(EPERM, try_reading());
	ASSERT_EQ(0, leave(token));
	EXPECT_EQ(KILLED, IN_CHILD(leave(0)));
	confine(ALL, DENY);
	EXPECT_EQ(EPERM, try_reading());
}

static void *restrict_and_end(void *unused)
{
	return (void *)(long)ceiling(0, DENY);
}

TEST(it_outlives_the_thread_that_set_it)
{
	ASSERT_EQ(0, in_thread(restrict_and_end, NULL));
	EXPECT_EQ(EPERM, try_reading());
}

static sem_t started, restricted;

/* Each racer starts the next at once, and counts the racers that can still read. */
static void *race(void *remaining)
{
	pthread_t next;
	void *missed = NULL;

	if (remaining)
		next = start_thread(race, (void *)((long)remaining - 1));
	sem_post(&started);
	sem_wait(&restricted);
	sem_post(&restricted);
	if (remaining)
		pthread_join(next, &missed);
	return (void *)((long)missed + (try_reading() != EPERM));
}

static int race_with_clone(int head_start)
{
	struct threadbox_enter policy = policy_of(THREADING, DENY);
	pthread_t first;
	void *missed;

	sem_init(&started, 0, 0);
	sem_init(&restricted, 0, 0);
	first = start_thread(race, (void *)RACERS);
	while (head_start--)
		sem_wait(&started);
	must(-enter(THREADBOX_RESTRICT_PROCESS, &policy));
	sem_post(&restricted);
	pthread_join(first, &missed);
	return (long)missed;
}

TEST(no_new_thread_misses_it)
{
	for (int head_start = 0; head_start < RACERS; head_start += 3)
		EXPECT_EQ(0, IN_CHILD(race_with_clone(head_start)));
}

static void *exec_setuid(void *unused)
{
	return (void *)(long)execl("./setuid", "setuid", "is_root", NULL);
}

TEST(a_sibling_gains_nothing_from_a_setuid_file)
{
	int copy;

	enter_empty_directory();
	copy = must(creat("setuid", 0755));
	must(sendfile(copy, after_exec_fd, &(off_t){ 0 }, INT_MAX));
	must(fchmod(copy, 04755));
	close(copy);
	become(NOBODY);
	EXPECT_EQ(1, IN_CHILD(in_sibling(exec_setuid, UNCONFINED)));
	EXPECT_EQ(0, IN_CHILD(in_sibling(exec_setuid, KILL)));
}

TEST(a_confined_thread_cannot_set_one)
{
	__u64 token = scope(ALL, DENY);

	EXPECT_EQ(EPERM, ceiling(0, KILL));
	ASSERT_EQ(0, leave(token));
	confine(ALL, DENY);
	EXPECT_EQ(EPERM, ceiling(0, KILL));
	EXPECT_EQ(0, state().ceilings);
}

TEST(ceilings_intersect_and_keep_their_modes)
{
	ASSERT_EQ(0, ceiling(PROC | RPATH, KILL));
	ASSERT_EQ(0, ceiling(PROC | NET, DENY));
	EXPECT_EQ(2, state().ceilings);
	EXPECT_EQ(PROC, state().promises);
	EXPECT_EQ(EPERM, try_reading());
	EXPECT_EQ(KILLED, IN_CHILD(mkdir("/tmp/new", 0755)));
}

TEST(the_ceiling_of_a_child_is_its_own)
{
	ASSERT_EQ(0, ceiling(PROC | RPATH, DENY));
	EXPECT_EQ(EPERM, IN_CHILD((must(-ceiling(0, DENY)), try_reading())));
	EXPECT_EQ(0, try_reading());
}

TEST(the_same_again_adds_nothing)
{
	wait_until_nothing_lives();
	for (int i = 0; i < 2 * THREADBOX_LAYERS_MAX; i++)
		ASSERT_EQ(0, ceiling(RPATH, DENY));
	EXPECT_EQ(1, state().ceilings);
	EXPECT_EQ(1, live("layers="));
}

TEST(their_number_is_limited)
{
	for (int i = 0; i < THREADBOX_LAYERS_MAX; i++)
		ASSERT_EQ(0, ceiling(i, DENY));
	EXPECT_EQ(E2BIG, ceiling(ALL, DENY));
	EXPECT_EQ(THREADBOX_LAYERS_MAX, state().ceilings);
}

static void *idle(void *tid)
{
	*(pid_t *)tid = gettid();
	pthread_barrier_wait(&gate);
	pause();
	return NULL;
}

TEST(all_that_it_binds_are_listed)
{
	pid_t tids[4] = { gettid() }, stranger = start_idle_process();

	pthread_barrier_init(&gate, NULL, 2);
	start_thread(idle, &tids[1]);
	pthread_barrier_wait(&gate);
	ASSERT_EQ(0, ceiling(SPAWN | RPATH | WPATH, DENY));
	start_thread(idle, &tids[2]);
	pthread_barrier_wait(&gate);
	tids[3] = start_idle_process();
	for (size_t i = 0; i < ARRAY_SIZE(tids); i++) {
		EXPECT_HAS(look_up(tids[i]), " layers=0 scopes=0 ceilings=1 ");
		EXPECT_HAS(read_text(CONTROL "threads"), " tid=%d ", tids[i]);
	}
	EXPECT_STREQ("", look_up(stranger));
}

TEST_HARNESS_MAIN
