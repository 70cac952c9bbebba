// SPDX-License-Identifier: GPL-2.0-only
/* A run is a ceiling that starts at exec, and has an event channel of its own. */
#include "common.h"

#include <poll.h>

#define LEARN	THREADBOX_RUN_LEARN
#define VERBOSE	THREADBOX_RUN_VERBOSE

static int open_events(void)
{
	return must(open(CONTROL "events", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

static int start(int events, int mode, unsigned int flags)
{
	struct threadbox_run arguments = {
		.ceiling = policy_of(0, mode), .events_fd = events, .flags = flags,
	};

	return error_of(prctl(PR_THREADBOX, THREADBOX_START_RUN, &arguments, 0, 0));
}

static int run(int events, int mode, unsigned int flags, const char *command, const char *argument)
{
	return IN_CHILD(start(events, mode, flags) ?: exec_and(command, argument));
}

/* The next few megabytes of lines. */
static char *heard(int events)
{
	static char text[4 << 20];
	ssize_t size = read(events, text, sizeof(text) - 1);

	text[size < 0 ? 0 : size] = '\0';
	return text;
}

TEST(it_starts_at_exec_and_not_before)
{
	EXPECT_EQ(0, IN_CHILD(start(open_events(), DENY, 0) ?: try_reading()));
	EXPECT_EQ(EPERM, run(open_events(), DENY, 0, "read", "/"));
	EXPECT_EQ(1, IN_CHILD(start(open_events(), DENY, 0) ?:
			      prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0)));
}

TEST(with_fields_a_line_has_no_words_for_people)
{
	int events = open_events();
	pid_t child = must(fork());

	if (!child)
		_exit(start(events, KILL, THREADBOX_RUN_FIELDS) ?: exec_and("read", "/"));
	ASSERT_EQ(KILLED, fate_of(child));

	const char *lines = heard(events), *ids = format("pid=%d tid=%d", child, child);

	EXPECT_EQ(lines, strstr(lines, format("event=denied promise=rpath name=Probe %s ", ids)));
	EXPECT_HAS(lines, " layer=run declared= operation=list path=/\nevent=killed %s\n", ids);
}

TEST(the_channel_carries_the_lines_of_the_log)
{
	struct pollfd events = { .fd = open_events(), .events = POLLIN };
	int log = log_open();

	EXPECT_EQ(0, poll(&events, 1, 0));
	EXPECT_EQ(KILLED, run(events.fd, KILL, 0, "read", "/"));
	EXPECT_EQ(1, poll(&events, 1, 0));
	EXPECT_EQ(EINVAL, error_of(read(events.fd, (char [8]) {}, 8)));

	const char *lines = heard(events.fd);

	EXPECT_HAS(lines, " layer=run declared= operation=list path=/\nthreadbox: killing ");
	EXPECT_STREQ(log_lines(log, false), lines);
	EXPECT_EQ(EAGAIN, error_of(read(events.fd, (char [8]) {}, 8)));
}

TEST(two_runs_never_mix)
{
	int first = open_events(), second = open_events();

	EXPECT_EQ(EPERM, run(first, DENY, 0, "read", "/tmp"));
	EXPECT_EQ(EPERM, run(second, DENY, 0, "read", "/proc"));
	EXPECT_EQ(1, count_of(heard(first), "\n"));
	EXPECT_HAS(heard(second), "path=/proc\n");
	EXPECT_EQ(EEXIST, IN_CHILD(start(first, DENY, 0)));
}

TEST(bad_arguments)
{
	EXPECT_EQ(EBADF, start(STDOUT_FILENO, DENY, 0));
	EXPECT_EQ(EINVAL, start(open_events(), DENY, 1 << 9));
	EXPECT_EQ(EFAULT, error_of(prctl(PR_THREADBOX, THREADBOX_START_RUN, NULL, 0, 0)));
}

TEST(learning_disarms_only_what_is_declared_inside)
{
	int events = open_events();

	EXPECT_EQ(EPERM, run(open_events(), COMPLAIN, 0, "read_in_sandbox", "/"));
	EXPECT_EQ(0, run(events, COMPLAIN, LEARN, "read_in_sandbox", "/"));

	const char *lines = heard(events);

	EXPECT_HAS(lines, "threadbox: sandbox declared for Thread: %s ", SANDBOX_NAME);
	EXPECT_HAS(lines, "mode=complain layer=thread declared=net granted=no operation=list");
	EXPECT_EQ(THREADBOX_STATE_LEARNING, run(open_events(), COMPLAIN, LEARN, "flags", NULL));
	EXPECT_EQ(EPERM, IN_CHILD(declare(PROC, DENY) ?: start(open_events(), COMPLAIN, LEARN) ?:
				  exec_and("read", "/")));
}

TEST(a_run_does_not_hear_uses_under_an_older_layer)
{
	int events = open_events();

	EXPECT_EQ(0, IN_CHILD(declare(0, COMPLAIN) ?: start(events, COMPLAIN, LEARN) ?:
			      exec_and("read", "/")));
	EXPECT_EQ(1, count_of(heard(events), "rpath promise"));
}

TEST(every_path_goes_to_a_verbose_run_but_not_to_the_log)
{
	int brief = open_events(), verbose = open_events(), log = log_open();

	EXPECT_EQ(0, run(brief, COMPLAIN, 0, "read_often", "1000"));
	EXPECT_EQ(0, run(verbose, COMPLAIN, VERBOSE, "read_often", "1000"));
	EXPECT_EQ(1, count_of(heard(brief), "operation=list"));
	EXPECT_EQ(1000, count_of(heard(verbose), "operation=list"));
	EXPECT_EQ(2, count_of(log_lines(log, false), "operation=list"));
}

/* Lines of 15 kB, as blanks are escaped: 64 MiB holds about 4,300. */
TEST(lost_lines_are_counted)
{
	int events = open_events(), lost, lines;
	char blanks[NAME_MAX] = "";

	enter_empty_directory();
	memset(blanks, ' ', sizeof(blanks) - 1);
	for (int depth = 0; depth < 15; depth++)
		must(mkdir(blanks, 0755) ?: chdir(blanks));
	EXPECT_EQ(0, run(events, COMPLAIN, VERBOSE, "read_often", "4600"));

	const char *text = heard(events);

	ASSERT_TRUE(sscanf(text, "threadbox: %d lines dropped\n", &lost) == 1);
	for (lines = 0; *text; text = heard(events))
		for (const char *end = text; (end = strchr(end, '\n')); end++)
			lines++;
	/* Less the line that counts the lost ones. */
	EXPECT_EQ(4600, lines - 1 + lost);
}

TEST(a_run_outlives_its_reader)
{
	EXPECT_EQ(EPERM, IN_CHILD(start(open_events(), DENY, 0) ?: exec_and("read", "/")));
	wait_until_nothing_lives();
}

TEST_HARNESS_MAIN
