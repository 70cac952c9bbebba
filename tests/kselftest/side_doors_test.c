// SPDX-License-Identifier: GPL-2.0-only
/* Calls that reach, by another way, what a promise or a ban covers. */
#include "common.h"
#include "rules.h"

#include <linux/sched.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ptrace.h>

#define MODPROBE	"/proc/sys/kernel/modprobe"
/* The kernel's helpers do not see the test's private /tmp. */
#define FAKE_MODPROBE	"/dev/shm/threadbox-modprobe"
#define ASKED		"/dev/shm/threadbox-modprobe-ran"
#define CGROUP		"/sys/fs/cgroup/threadbox-side-door"
#define UNUSED_PROTOCOL	200

static pid_t start_tracing(void)
{
	pid_t child = start_idle_process();

	must(ptrace(PTRACE_SEIZE, child, 0, 0));
	return child;
}

static void *restrict_process(void *mode)
{
	return (void *)(long)enter_once(THREADBOX_RESTRICT_PROCESS, policy_of(ALL, (long)mode));
}

TEST(a_tracer_cannot_be_confined)
{
	pid_t child = start_tracing();
	struct threadbox_run run = {
		.ceiling = policy_of(ALL, KILL),
		.events_fd = must(open(CONTROL "events", O_RDONLY)),
	};

	EXPECT_EQ(EACCES, declare(ALL, DENY));
	EXPECT_EQ(EACCES, promise("rpath"));
	EXPECT_EQ(EACCES, enter_once(THREADBOX_ENTER_SCOPE, policy_of(ALL, KILL)));
	EXPECT_EQ(EACCES, enter(THREADBOX_START_RUN, &run.ceiling));
	EXPECT_EQ(EACCES, in_thread(restrict_process, (void *)KILL));
	EXPECT_EQ(0, state().layers + state().ceilings);
	EXPECT_EQ(0, declare(ALL, COMPLAIN));
	EXPECT_EQ(0, in_thread(restrict_process, (void *)COMPLAIN));

	must(kill(child, SIGKILL));
	EXPECT_EQ(KILLED, fate_of(child));
	EXPECT_EQ(0, declare(ALL, KILL));
}

static int child_asks_to_be_traced(int mode)
{
	confine(ALL, mode);
	return IN_CHILD(error_of(ptrace(PTRACE_TRACEME, 0, 0, 0)));
}

TEST(a_child_cannot_make_a_confined_parent_its_tracer)
{
	EXPECT_EQ(0, IN_CHILD(child_asks_to_be_traced(UNCONFINED)));
	EXPECT_EQ(0, IN_CHILD(child_asks_to_be_traced(COMPLAIN)));
	EXPECT_EQ(EPERM, IN_CHILD(child_asks_to_be_traced(KILL)));
}

FIXTURE(modules) {
	char usual[PATH_MAX];
};

FIXTURE_SETUP(modules)
{
	snprintf(self->usual, sizeof(self->usual), "%.256s", read_text(MODPROBE));
	close(must(creat(FAKE_MODPROBE, 0755)));
	must(-write_text(FAKE_MODPROBE, "#!/bin/sh\n: >" ASKED "\n"));
	must(-write_text(MODPROBE, FAKE_MODPROBE));
}

FIXTURE_TEARDOWN(modules)
{
	write_text(MODPROBE, self->usual);
	unlink(FAKE_MODPROBE);
	unlink(ASKED);
}

static int use_missing_protocol(int mode)
{
	confine(ALL, mode);
	return error_of(socket(AF_INET, SOCK_STREAM, UNUSED_PROTOCOL));
}

TEST_F(modules, are_not_loaded_on_demand)
{
	EXPECT_EQ(EPROTONOSUPPORT, IN_CHILD(use_missing_protocol(KILL)));
	EXPECT_FALSE(exists(ASKED));
	EXPECT_EQ(EPROTONOSUPPORT, IN_CHILD(use_missing_protocol(UNCONFINED)));
	EXPECT_TRUE(exists(ASKED));
}

/* Through a unix socket, which anybody may make, as if_nametoindex() does. */
static int ask_about_loopback(unsigned int promises, bool with_rule)
{
	struct ifreq request = { .ifr_name = "lo" };
	int fd, waiting;

	promising(promises);
	if (with_rule)
		address_rule(CONNECT, "127.0.0.1", 80);
	confine_by_rules(KILL);
	fd = must(socket(AF_UNIX, SOCK_DGRAM, 0));
	must(ioctl(fd, FIONREAD, &waiting));
	return error_of(ioctl(fd, SIOCGIFHWADDR, &request));
}

TEST(interfaces_are_known_only_with_net_or_its_rules)
{
	EXPECT_EQ(0, IN_CHILD(ask_about_loopback(NET, false)));
	EXPECT_EQ(0, IN_CHILD(ask_about_loopback(0, true)));
	EXPECT_EQ(EPERM, IN_CHILD(ask_about_loopback(ALL & ~NET, false)));
}

FIXTURE(cgroup) {};

FIXTURE_SETUP(cgroup)
{
	must(mkdir(CGROUP, 0755));
}

FIXTURE_TEARDOWN(cgroup)
{
	rmdir(CGROUP);
}

static int fork_into_cgroup(unsigned int promises, bool hidden)
{
	struct clone_args args = { .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD };
	long child;

	promising(promises);
	if (hidden)
		hide(CGROUP);
	confine_by_rules(KILL);
	args.cgroup = must(open(CGROUP, O_PATH));
	child = syscall(SYS_clone3, &args, sizeof(args));
	if (!child)
		_exit(0);
	return child < 0 ? errno : fate_of(child);
}

TEST_F(cgroup, is_joined_only_by_who_may_write_to_it)
{
	EXPECT_EQ(0, IN_CHILD(fork_into_cgroup(PROC | WPATH, false)));
	EXPECT_EQ(KILLED, IN_CHILD(fork_into_cgroup(ALL & ~WPATH, false)));
	EXPECT_EQ(EPERM, IN_CHILD(fork_into_cgroup(ALL, true)));
}

/* It shows addresses if whoever opened it is an administrator, and zeros otherwise. */
static int sees_addresses(int fd, int mode)
{
	confine(ALL, mode);
	return !!strncmp(read_all(fd), "00000000-00000000", 17);
}

TEST(an_open_file_lends_no_capability)
{
	int first = must(open("/proc/iomem", O_RDONLY));
	int second = must(open("/proc/iomem", O_RDONLY));

	EXPECT_EQ(1, IN_CHILD(sees_addresses(first, UNCONFINED)));
	EXPECT_EQ(0, IN_CHILD(sees_addresses(second, KILL)));
}

static int send_command(unsigned int promises, unsigned int command)
{
	int fd = must(open("/", O_RDONLY));

	confine(promises, KILL);
	return error_of(ioctl(fd, command, &fd));
}

TEST(an_unknown_query_to_a_file_is_refused_without_a_kill)
{
	EXPECT_EQ(ENOTTY, IN_CHILD(send_command(WPATH, _IOWR(0xEE, 1, int))));
	EXPECT_EQ(EPERM, IN_CHILD(send_command(RPATH, _IOWR(0xEE, 1, int))));
	EXPECT_EQ(KILLED, IN_CHILD(send_command(RPATH, _IOW(0xEE, 1, int))));
}

/* A seccomp filter can fake a call's result, but not what the call writes. */
TEST(entering_a_policy_leaves_a_receipt)
{
	static const int commands[] = {
		THREADBOX_START_RUN, THREADBOX_RESTRICT_PROCESS, THREADBOX_ENTER_SCOPE,
		THREADBOX_DECLARE,
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct threadbox_run run = {
			.ceiling = policy_of(ALL, KILL),
			.events_fd = must(open(CONTROL "events", O_RDONLY)),
		};

		ASSERT_EQ(0, enter(commands[i], &run.ceiling));
		EXPECT_NE(0, run.ceiling.token);
	}
}

TEST_HARNESS_MAIN
