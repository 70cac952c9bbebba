// SPDX-License-Identifier: GPL-2.0-only
/* Whom a sandbox binds and for how long, and the table that lists it. */
#include "common.h"

#include <linux/landlock.h>
#include <sys/ptrace.h>
#include <sys/resource.h>

#define ROOT_CGROUP "/sys/fs/cgroup/cgroup.procs"
#define CROWD		10000
/* glibc takes no stack under 128 KiB on arm64. */
#define STACK_SIZE	(PTHREAD_STACK_MIN > 32 * 1024 ? PTHREAD_STACK_MIN : 32 * 1024)

static void *count_layers(void *unused)
{
	return (void *)(long)state().layers;
}

static void *confine_and_end(void *unused)
{
	confine(0, KILL);
	return (void *)(long)gettid();
}

static void *violate(void *unused)
{
	confine(0, KILL);
	return (void *)(long)open("/", O_RDONLY);
}

TEST(new_threads_and_processes_are_unconfined)
{
	pid_t child;

	confine(PROC | THREADING, KILL);
	EXPECT_EQ(0, in_thread(count_layers, NULL));
	child = must(fork());
	if (!child)
		_exit(error_of(open("/", O_RDONLY)));
	EXPECT_EQ(0, fate_of(child));
}

TEST(siblings_are_unconfined)
{
	in_thread(confine_and_end, NULL);
	EXPECT_LE(0, open("/", O_RDONLY));
}

TEST(the_kill_takes_the_process_and_cannot_be_caught)
{
	pid_t child = must(fork());

	if (!child) {
		for (int number = 1; number < SIGRTMIN; number++)
			signal(number, SIG_IGN);
		in_thread(violate, NULL);
		_exit(0);
	}
	EXPECT_EQ(KILLED, fate_of(child));
}

static void *exec_confined(void *unused)
{
	confine(PROC | NET, KILL);
	return (void *)(long)exec_helper();
}

static void *exec_unconfined(void *unused)
{
	return (void *)(long)exec_helper();
}

TEST(exec_keeps_the_sandbox_of_the_thread_that_calls_it)
{
	pid_t child = must(fork());

	if (!child)
		_exit(in_thread(exec_confined, NULL));
	EXPECT_EQ(PROC | NET, fate_of(child));

	child = must(fork());
	if (!child) {
		confine(THREADING, KILL);
		in_thread(exec_unconfined, NULL);
		_exit(0);
	}
	EXPECT_EQ(255, fate_of(child));
	wait_until_nothing_lives();
}

static void *exec_traced(void *unused)
{
	must(ptrace(PTRACE_TRACEME, 0, 0, 0));
	return exec_confined(NULL);
}

TEST(the_table_follows_a_thread_that_becomes_the_leader)
{
	pid_t child = must(fork());
	int status;

	if (!child)
		_exit(in_thread(exec_traced, NULL));
	/* Tracing holds the new program at its first instruction. */
	must(waitpid(child, &status, __WALL));
	ASSERT_TRUE(WIFSTOPPED(status));
	EXPECT_HAS(look_up(child), "pid=%d tid=%d ", child, child);
	kill(child, SIGKILL);
	EXPECT_EQ(KILLED, fate_of(child));
}

/* Returns 0 in the first process of a new pid namespace. */
static pid_t fork_into_pid_namespace(void)
{
	must(unshare(CLONE_NEWPID));
	return must(fork());
}

static pid_t fork_as(pid_t pid)
{
	/* The flags, exit_signal, set_tid and set_tid_size of struct clone_args. */
	__u64 arguments[10] = { [4] = SIGCHLD, [8] = (long)&pid, [9] = 1 };

	return syscall(SYS_clone3, arguments, sizeof(arguments));
}

TEST(a_reused_id_carries_no_sandbox)
{
	pid_t tid = in_thread(confine_and_end, NULL), child;

	while (error_of(child = fork_as(tid)) == EEXIST)
		sched_yield();
	if (!child)
		_exit(state().layers || *look_up(tid) || open("/", O_RDONLY) < 0);
	ASSERT_EQ(tid, child);
	EXPECT_EQ(0, fate_of(child));
}

TEST(ids_are_those_of_the_readers_namespace)
{
	pid_t child = fork_into_pid_namespace();

	if (!child) {
		confine(RPATH | WPATH, KILL);
		_exit(!strstr(look_up(1), "pid=1 tid=1 ") ||
		      count_of(read_text(CONTROL "threads"), "\n") != 1);
	}
	EXPECT_EQ(0, fate_of(child));
}

TEST(the_first_process_of_a_namespace_is_killed_too)
{
	pid_t child = fork_into_pid_namespace();

	if (!child)
		_exit(!violate(NULL));
	EXPECT_EQ(KILLED, fate_of(child));
}

TEST(the_list_describes_a_thread)
{
	const char *line = format("pid=%d tid=%d uid=0 mode=kill promises=rpath,wpath %s\n",
				  getpid(), gettid(),
				  "layers=1 scopes=0 ceilings=0 comm=x name=Login\\x20module");

	EXPECT_STREQ("", look_up(gettid()));
	must(prctl(PR_SET_NAME, "x"));
	ASSERT_EQ(0, write_text(CONTROL "debug", "Login module"));
	ASSERT_EQ(0, promise("wpath rpath"));
	EXPECT_HAS(read_text(CONTROL "threads"), "%s", line);
	EXPECT_STREQ(line, look_up(gettid()));
}

TEST(an_unprivileged_user_is_confined_and_sees_only_its_own)
{
	int log = log_open();
	pid_t child;

	confine(ALL, KILL);
	child = must(fork());
	if (!child) {
		become(NOBODY);
		if (error_of(open(CONTROL "stats", O_RDONLY)) != EACCES)
			_exit(1);
		if (promise("rpath wpath") || *look_up(getppid()))
			_exit(2);
		if (count_of(read_text(CONTROL "threads"), "\n") != 1)
			_exit(3);
		_exit(fork() < 0);
	}
	EXPECT_EQ(KILLED, fate_of(child));
	EXPECT_HAS(log_lines(log, false), " operation=fork\n");
}

TEST(landlock_still_refuses)
{
	struct landlock_ruleset_attr attr = { .handled_access_fs = LANDLOCK_ACCESS_FS_READ_DIR };
	int ruleset = must(syscall(SYS_landlock_create_ruleset, &attr, sizeof(attr), 0));

	confine(RPATH, DENY);
	must(syscall(SYS_landlock_restrict_self, ruleset, 0));
	EXPECT_EQ(EACCES, error_of(open("/", O_RDONLY)));
	EXPECT_LE(0, open("/proc/version", O_RDONLY));
	EXPECT_EQ(EPERM, error_of(mkdir("/tmp/new", 0755)));
}

TEST(yama_still_gets_its_prctl)
{
	confine(0, KILL);
	EXPECT_EQ(0, prctl(PR_SET_PTRACER, getppid(), 0, 0, 0));
}

static pthread_barrier_t gathered;
static struct threadbox_enter crowd_policy;

static void *join_crowd(void *unused)
{
	long held = !enter(THREADBOX_DECLARE, &crowd_policy);

	pthread_barrier_wait(&gathered);
	held = held && error_of(open("/", O_RDONLY)) == EPERM;
	pthread_barrier_wait(&gathered);
	return (void *)held;
}

TEST(ten_thousand_threads_come_and_go)
{
	const int count = scaled(CROWD);
	char *stacks = (char *)must(mmap(NULL, CROWD * STACK_SIZE, PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
	static pthread_t threads[CROWD];
	pthread_attr_t attr;
	void *held;

	wait_until_nothing_lives();
	/* systemd gives a login fewer tasks than this. The root cgroup has no limit. */
	if (exists(ROOT_CGROUP))
		ASSERT_EQ(0, write_text(ROOT_CGROUP, "0"));
	ASSERT_EQ(0, write_text(LOG_BURST, "1"));
	crowd_policy = policy_of(0, DENY);
	pthread_barrier_init(&gathered, NULL, count + 1);
	pthread_attr_init(&attr);
	for (int i = 0; i < count; i++) {
		ASSERT_EQ(0, pthread_attr_setstack(&attr, stacks + i * STACK_SIZE, STACK_SIZE));
		ASSERT_EQ(0, pthread_create(&threads[i], &attr, join_crowd, NULL));
	}
	pthread_barrier_wait(&gathered);
	EXPECT_EQ(count, live("threads="));
	EXPECT_EQ(count, count_of(read_text(CONTROL "threads"), "\n"));
	pthread_barrier_wait(&gathered);
	for (int i = 0; i < count; i++) {
		ASSERT_EQ(0, pthread_join(threads[i], &held));
		ASSERT_NE(NULL, held);
	}
	close(crowd_policy.policy_fd);
	wait_until_nothing_lives();
	EXPECT_STREQ("", read_text(CONTROL "threads"));
}

TEST_HARNESS_MAIN
