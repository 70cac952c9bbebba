// SPDX-License-Identifier: GPL-2.0-only
/* The commands that stand in for securityfs, and the sizes of their structures. */
#include <sys/resource.h>

#include "common.h"
#include "rules.h"

static int bare(int command)
{
	return prctl(PR_THREADBOX, command, 0, 0, 0);
}

static void lose_securityfs(void)
{
	must(unshare(CLONE_NEWNS));
	must(umount2("/sys/kernel/security", MNT_DETACH));
}

static struct threadbox_enter compiled(unsigned int promises)
{
	struct threadbox_policy_attr attr = { .promises = promises, .mode = DENY, .name = "Bare" };
	int fd = must(sized(THREADBOX_COMPILE, &attr));

	return (struct threadbox_enter){ fd, -1, attr.id };
}

TEST(a_policy_is_compiled_and_mapped_without_the_mount)
{
	struct threadbox_enter policy;

	lose_securityfs();
	policy = compiled(0);
	EXPECT_EQ(FD_CLOEXEC, fcntl(policy.policy_fd, F_GETFD));
	policy.policy_id = must(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, policy.policy_fd, 0));
	close(policy.policy_fd);
	policy.policy_fd = THREADBOX_FD_MAPPED;
	ASSERT_EQ(0, enter(THREADBOX_DECLARE, &policy));
	EXPECT_EQ(EPERM, try_reading());
	EXPECT_EQ(0, enter_once(THREADBOX_DECLARE, compiled(0)));
}

TEST(a_run_is_heard_without_the_mount)
{
	struct threadbox_run run;
	char lines[1024] = "";

	lose_securityfs();
	run = (struct threadbox_run){ compiled(0), must(bare(THREADBOX_OPEN_EVENTS)) };
	EXPECT_EQ(FD_CLOEXEC, fcntl(run.events_fd, F_GETFD));
	EXPECT_EQ(EPERM, IN_CHILD(enter(THREADBOX_START_RUN, &run.ceiling) ?:
				  exec_and("read", "/")));
	must(read(run.events_fd, lines, sizeof(lines) - 1));
	EXPECT_HAS(lines, "threadbox: rpath promise: denied for Thread: Bare ");
}

TEST(threads_are_listed_without_the_mount_but_not_without_rpath)
{
	int log = log_open();

	lose_securityfs();
	must(-enter_once(THREADBOX_DECLARE, compiled(RPATH)));
	EXPECT_HAS(read_all(must(bare(THREADBOX_OPEN_THREADS))), "pid=%d tid=", getpid());
	must(-enter_once(THREADBOX_DECLARE, compiled(0)));
	EXPECT_EQ(EPERM, error_of(bare(THREADBOX_OPEN_THREADS)));
	EXPECT_STREQ("", log_lines(log, false));
}

TEST(a_rule_that_may_hide_the_list_of_threads_refuses_it)
{
	promising(RPATH);
	hide("/sys");
	confine_by_rules(KILL);
	EXPECT_EQ(EPERM, error_of(bare(THREADBOX_OPEN_THREADS)));
}

TEST(a_process_is_announced_without_the_mount)
{
	int log = log_open();

	EXPECT_EQ(0, bare(THREADBOX_ANNOUNCE));
	EXPECT_HAS(log_lines(log, false), "sandboxing a process pid %d\n", getpid());
	EXPECT_EQ(EINVAL, error_of(prctl(PR_THREADBOX, THREADBOX_ANNOUNCE, 1, 0, 0)));
}

TEST(a_process_without_a_free_descriptor_is_told)
{
	struct threadbox_policy_attr attr = {};

	must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 }));
	EXPECT_EQ(EMFILE, error_of(sized(THREADBOX_COMPILE, &attr)));
	EXPECT_EQ(EMFILE, error_of(bare(THREADBOX_OPEN_EVENTS)));
}

static int with_size(int command, void *argument, size_t size)
{
	return error_of(prctl(PR_THREADBOX, command, argument, size, 0));
}

static void expect_growth(struct __test_metadata *_metadata, int command, const void *known,
			  size_t size)
{
	char *larger = memcpy(shared_memory(1 << 17), known, size);

	EXPECT_EQ(EINVAL, with_size(command, larger, 0));
	EXPECT_EQ(EINVAL, with_size(command, larger, size - 1));
	EXPECT_EQ(E2BIG, with_size(command, larger, 1 << 17));
	EXPECT_EQ(EFAULT, with_size(command, NULL, size));
	larger[size + 7] = 1;
	EXPECT_EQ(E2BIG, with_size(command, larger, size + 8));
	EXPECT_EQ(0, state().layers);
	larger[size + 7] = 0;
	EXPECT_EQ(0, with_size(command, larger, size + 8));
}

TEST(a_policy_can_grow)
{
	struct threadbox_policy_attr attr = {};

	expect_growth(_metadata, THREADBOX_COMPILE, &attr, sizeof(attr));
}

TEST(a_step_can_grow)
{
	struct threadbox_step step = { compiled(0) };

	expect_growth(_metadata, THREADBOX_ENTER_STEP, &step, sizeof(step));
	EXPECT_EQ(1, state().scopes);
}

TEST(other_commands_take_no_size)
{
	struct threadbox_enter policy = compiled(0);

	EXPECT_EQ(EINVAL, with_size(THREADBOX_DECLARE, &policy, sizeof(policy)));
	EXPECT_EQ(EOPNOTSUPP, with_size(1000, &policy, sizeof(policy)));
}

TEST_HARNESS_MAIN
