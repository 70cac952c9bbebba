// SPDX-License-Identifier: GPL-2.0-only
/* The reader of an observed run hears what the layers allow, and answers. */
#include "common.h"
#include "sockets.h"

#include <sys/ioctl.h>

#define ALLOW THREADBOX_ANSWER_ALLOW

struct run {
	int events;
	pid_t child;
};

static int open_events(void)
{
	return must(open(CONTROL "events", O_RDONLY | O_CLOEXEC));
}

static struct run observe(unsigned int promises, const char *command, const char *argument)
{
	struct run run = { .events = open_events() };
	struct threadbox_run arguments = {
		.ceiling = policy_of(promises, DENY),
		.events_fd = run.events,
		.flags = THREADBOX_RUN_OBSERVED,
	};

	run.child = must(fork());
	if (!run.child) {
		must(prctl(PR_THREADBOX, THREADBOX_START_RUN, &arguments, 0, 0));
		_exit(exec_and(command, argument));
	}
	return run;
}

/* Waits for the next lines. */
static char *heard(struct run run)
{
	static char text[1 << 20];

	text[must(read(run.events, text, sizeof(text) - 1))] = '\0';
	return text;
}

static char *next_question(struct run run)
{
	char *question;

	while (!(question = strstr(heard(run), "use id=1 ")))
		;
	return question;
}

static int answer(int events, __u64 id, __u32 flags, __u32 drop)
{
	struct threadbox_answer reply = { id, flags, drop };

	return error_of(ioctl(events, THREADBOX_IOC_ANSWER, &reply));
}

static bool still_waits(struct run run)
{
	usleep(100000);
	return !must(waitpid(run.child, NULL, WNOHANG));
}

static struct run observe_connect(void)
{
	int server = start_server(AF_INET, SOCK_STREAM);

	return observe(NET, "connect", format("%d", ntohs(address_of(server).v4.sin_port)));
}

TEST(an_allowed_read_is_reported_and_does_not_wait)
{
	struct run run = observe(RPATH, "read", "/proc/../tmp");

	EXPECT_EQ(0, fate_of(run.child));
	EXPECT_HAS(heard(run), "event=use id=0 pid=%d promise=rpath operation=list path=/tmp\n",
		   run.child);
}

TEST(an_answer_can_grow)
{
	struct { struct threadbox_answer answer; __u64 more; } larger = { { 1, ALLOW }, 1 };
	unsigned long command = _IOW(0xB9, 0x41, larger);
	struct run run = observe_connect();

	next_question(run);
	EXPECT_EQ(EINVAL, error_of(ioctl(run.events, _IOW(0xB9, 0x41, __u64), &larger)));
	EXPECT_EQ(E2BIG, error_of(ioctl(run.events, command, &larger)));
	larger.more = 0;
	EXPECT_EQ(0, error_of(ioctl(run.events, command, &larger)));
	EXPECT_EQ(0, fate_of(run.child));
}

TEST(a_refused_read_is_no_use)
{
	struct run run = observe(0, "read", "/tmp");

	EXPECT_EQ(EPERM, fate_of(run.child));
	EXPECT_EQ(0, count_of(heard(run), "use id="));
}

TEST(a_connect_waits_for_its_own_answer)
{
	struct run run = observe_connect();

	EXPECT_HAS(next_question(run), " promise=net operation=connect address=127.0.0.1:");
	EXPECT_EQ(0, answer(run.events, 2, ALLOW, 0));
	EXPECT_TRUE(still_waits(run));
	EXPECT_EQ(0, answer(run.events, 1, ALLOW, 0));
	EXPECT_EQ(0, fate_of(run.child));
}

TEST(a_refusal_is_no_violation)
{
	struct run run = observe_connect();

	next_question(run);
	EXPECT_EQ(0, answer(run.events, 1, 0, 0));
	EXPECT_EQ(EPERM, fate_of(run.child));
	EXPECT_FALSE(readable(run.events, 0));
}

TEST(a_drop_covers_the_use_that_waits)
{
	struct run run = observe_connect();

	next_question(run);
	EXPECT_EQ(0, answer(run.events, 1, ALLOW, NET));
	EXPECT_EQ(EPERM, fate_of(run.child));
	EXPECT_HAS(heard(run), "event=denied promise=net ");
}

TEST(an_exec_has_its_arguments_and_can_lose_a_promise)
{
	struct run run = observe(RPATH | PROC, "exec_and_read", "/a b");

	EXPECT_HAS(next_question(run),
		   "promise=proc argument=again argument=read argument=/a\\x20b operation=exec ");
	EXPECT_EQ(0, answer(run.events, 1, ALLOW, 0));
	EXPECT_EQ(ENOENT, fate_of(run.child));

	run = observe(RPATH | PROC, "exec_and_read", "/");
	next_question(run);
	EXPECT_EQ(0, answer(run.events, 1, ALLOW, RPATH));
	EXPECT_EQ(EPERM, fate_of(run.child));
}

TEST(without_a_reader_nothing_is_allowed)
{
	struct run run = observe_connect();

	next_question(run);
	close(run.events);
	EXPECT_EQ(EPERM, fate_of(run.child));
}

TEST(a_waiting_thread_can_be_killed)
{
	struct run run = observe_connect();

	next_question(run);
	must(kill(run.child, SIGKILL));
	EXPECT_EQ(KILLED, fate_of(run.child));
	EXPECT_EQ(0, answer(run.events, 1, ALLOW, NET));
}

/* Lines of 15 kB, as blanks are escaped: these are more than the channel holds. */
TEST(a_run_waits_for_a_slow_reader_and_loses_nothing)
{
	char blanks[NAME_MAX] = "";
	struct run run;
	int lines = 0;

	enter_empty_directory();
	memset(blanks, ' ', sizeof(blanks) - 1);
	for (int depth = 0; depth < 15; depth++)
		must(mkdir(blanks, 0755) ?: chdir(blanks));
	run = observe(RPATH, "read_often", "4600");
	EXPECT_TRUE(still_waits(run));
	while (lines < 4600) {
		const char *text = heard(run);

		ASSERT_EQ(0, strncmp(text, "event=use ", strlen("event=use ")));
		for (; (text = strchr(text, '\n')); text++)
			lines++;
	}
	EXPECT_EQ(0, fate_of(run.child));
	EXPECT_FALSE(readable(run.events, 0));
}

TEST(bad_answers)
{
	struct run run = observe(RPATH, "read", "/");

	EXPECT_EQ(0, fate_of(run.child));
	EXPECT_EQ(EINVAL, answer(open_events(), 1, ALLOW, 0));
	EXPECT_EQ(EINVAL, answer(run.events, 1, ALLOW << 1, 0));
	EXPECT_EQ(EINVAL, answer(run.events, 1, ALLOW, 1U << 31));
	EXPECT_EQ(EFAULT, error_of(ioctl(run.events, THREADBOX_IOC_ANSWER, NULL)));
	EXPECT_EQ(ENOTTY, error_of(ioctl(run.events, THREADBOX_IOC_ANSWER + 1, NULL)));
}

TEST_HARNESS_MAIN
