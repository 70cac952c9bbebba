// SPDX-License-Identifier: GPL-2.0-only
/* The log's details, its escapes and its rate limit. */
#include "common.h"
#include "sockets.h"

TEST(a_line_gives_the_details)
{
	int log = log_open();

	must(prctl(PR_SET_NAME, "x"));
	confine(RPATH, DENY);
	ASSERT_EQ(-1, fork());
	EXPECT_STREQ(format("threadbox: proc promise: denied for Thread: Probe pid=%d tid=%d %s\n",
			    getpid(), gettid(),
			    "comm=x mode=deny layer=thread declared=rpath operation=fork"),
		     log_lines(log, false));
}

TEST(a_line_gives_the_address)
{
	struct address target = address_of(start_server(AF_INET, SOCK_STREAM));
	int log = log_open(), fd = must(socket(AF_INET, SOCK_STREAM, 0));

	confine(0, DENY);
	ASSERT_EQ(-1, connect(fd, &target.any, target.size));
	EXPECT_HAS(log_lines(log, false), " address=127.0.0.1:%d\n", ntohs(target.v4.sin_port));
}

TEST(no_input_forges_a_line)
{
	const char *path = "/tmp/a\nb c\\", *lines;
	int log = log_open();

	make_file(path);
	must(prctl(PR_SET_NAME, "a\nb pid=0"));
	confine(0, DENY);
	ASSERT_EQ(-1, open(path, O_RDONLY));
	lines = log_lines(log, false);
	EXPECT_HAS(lines, "\n");
	EXPECT_HAS(lines, " comm=a\\x0ab\\x20pid");
	EXPECT_HAS(lines, " path=/tmp/a\\x0ab\\x20c\\x5c\n");
}

TEST(complain_logs_each_promise_once)
{
	int log = log_open();
	const char *lines;

	confine(RPATH, COMPLAIN);
	for (int i = 0; i < 3; i++) {
		must(open("/", O_RDONLY));
		must(socket(AF_INET, SOCK_STREAM, 0));
	}
	lines = log_lines(log, false);
	EXPECT_HAS(lines, "rpath promise: allowed");
	EXPECT_HAS(lines, "net promise: allowed");
	EXPECT_HAS(lines, " granted=yes");
	EXPECT_HAS(lines, " granted=no");
}

static int violate_as(uid_t user, int times)
{
	pid_t child = must(fork());

	if (!child) {
		become(user);
		confine(0, DENY);
		while (times--)
			must(-(open("/", O_RDONLY) >= 0));
		_exit(0);
	}
	return fate_of(child);
}

TEST(a_flood_is_cut_counted_and_hides_no_other_user)
{
	int log = log_open();

	ASSERT_EQ(0, write_text(LOG_BURST, "5"));
	ASSERT_EQ(0, violate_as(1001, 100));
	/* The flood may straddle two intervals. */
	EXPECT_GE(10, count_of(log_lines(log, false), "denied"));
	ASSERT_EQ(0, violate_as(1002, 1));
	EXPECT_HAS(log_lines(log, false), "denied");
	do {
		usleep(250000);
		ASSERT_EQ(0, violate_as(1001, 1));
	} while (!strstr(log_lines(log, true), " lines dropped\n"));
	EXPECT_EQ(0, write_text(LOG_BURST, "100000"));
}

TEST(paths_are_spelled_as_the_thread_sees_them)
{
	int log = log_open();
	struct threadbox_enter policy = policy_of(0, DENY);
	int outside = must(open("/tmp", O_PATH));

	enter_empty_directory();
	make_file("inside");
	EXPECT_EQ(EPERM, IN_CHILD(chroot(".") ?: enter(THREADBOX_DECLARE, &policy) ?:
				  error_of(open("inside", O_RDONLY)) &
				  error_of(openat(outside, ".", O_RDONLY))));

	const char *lines = log_lines(log, false);

	EXPECT_HAS(lines, " operation=read path=/inside\n");
	EXPECT_HAS(lines, " operation=list device=0:");
}

TEST_HARNESS_MAIN
