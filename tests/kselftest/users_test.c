// SPDX-License-Identifier: GPL-2.0-only
/* Each user has a bound on kernel memory and a budget of log lines, and shares neither. */
#include "common.h"
#include "rules.h"

#define MAX_USER_KBYTES	"/proc/sys/kernel/threadbox/max_user_kbytes"
#define USER		1000

FIXTURE(users) {
	char usual[32];
};

FIXTURE_SETUP(users)
{
	enter_empty_directory();
	snprintf(self->usual, sizeof(self->usual), "%.30s", read_text(MAX_USER_KBYTES));
	must(-write_text(MAX_USER_KBYTES, "256"));
}

FIXTURE_TEARDOWN_PARENT(users)
{
	must(-write_text(MAX_USER_KBYTES, self->usual));
	must(-write_text(LOG_BURST, "100000"));
}

/* Returns the descriptor of a policy that takes a few kilobytes, or -1. */
static int compile_one(void)
{
	discard_drafts();
	for (int i = 0; i < 100; i++)
		address_rule(CONNECT, format("10.0.0.%d", i), 9);
	may_read("/");
	return compile_draft(&policy_draft, DENY).policy_fd;
}

/* Returns the last descriptor that it got before the bound was met, or -1 if 200 are too few. */
static int fill_account(void)
{
	int last = -1;

	for (int i = 0; i < 200; i++) {
		int fd = compile_one();

		if (fd < 0) {
			insist(errno == EDQUOT && last >= 0);
			return last;
		}
		last = fd;
	}
	return -1;
}

TEST(the_default_bound_is_an_eighth_of_memory)
{
	long kbytes = sysconf(_SC_PHYS_PAGES) * (getpagesize() / 1024);
	long bound = atol(read_text(MAX_USER_KBYTES));

	EXPECT_LT(kbytes / 9, bound);
	EXPECT_GE(kbytes / 8, bound);
}

TEST_F(users, meet_the_bound_and_get_back_what_they_close)
{
	int last;

	become(USER);
	last = fill_account();
	ASSERT_LE(0, last);
	for (int i = 0; i < 50; i++) {
		close(last);
		last = compile_one();
		ASSERT_LE(0, last);
	}
	EXPECT_EQ(-1, compile_one());
}

static int compile_as(uid_t user)
{
	must(setresuid(0, 0, 0));
	become(user);
	return error_of(compile_one());
}

TEST_F(users, do_not_share_a_bound)
{
	must(setresuid(USER, USER, 0));
	ASSERT_LE(0, fill_account());
	EXPECT_EQ(EDQUOT, IN_CHILD(compile_as(USER)));
	EXPECT_EQ(0, IN_CHILD(compile_as(USER + 256)));
}

static int fill_account_and_wait(int filled)
{
	must(-enter_once(THREADBOX_RESTRICT_PROCESS, policy_of(RPATH, DENY)));
	insist(fill_account() >= 0);
	must(write(filled, "", 1));
	return pause();
}

TEST_F(users, keep_their_bound_whatever_is_spent_under_a_ceiling)
{
	int filled[2];
	pid_t child;
	char byte;

	become(USER);
	must(pipe(filled));
	child = must(fork());
	if (!child)
		_exit(fill_account_and_wait(filled[1]));
	must(read(filled[0], &byte, 1));
	EXPECT_LE(0, compile_one());
	must(kill(child, SIGKILL));
	EXPECT_EQ(KILLED, fate_of(child));
}

TEST_F(users, get_the_same_verdicts_at_the_bound)
{
	struct threadbox_enter policy;

	must(mkdir("disk", 0755) ?: mount("scratch", "disk", "tmpfs", 0, NULL));
	become(USER);
	may_write(".");
	policy = finish_policy(KILL);
	while (compile(&(struct threadbox_policy_attr){}).policy_fd >= 0)
		;
	ASSERT_EQ(EDQUOT, errno);
	must(-enter(THREADBOX_DECLARE, &policy));
	EXPECT_EQ(0, utimensat(AT_FDCWD, "disk", NULL, 0));
}

TEST_F(users, may_exceed_it_with_the_capability)
{
	EXPECT_EQ(-1, fill_account());
}

TEST_F(users, pay_for_the_files_that_rules_keep_in_memory)
{
	for (int i = 0; i < 500; i++)
		make_file(format("%d", i));
	become(USER);
	for (int i = 0; i < 500; i++)
		may_read("0");
	EXPECT_LE(0, compile_draft(&policy_draft, DENY).policy_fd);
	discard_drafts();
	for (int i = 0; i < 500; i++)
		may_read(format("%d", i));
	EXPECT_EQ(EDQUOT, error_of(compile_draft(&policy_draft, DENY).policy_fd));
}

/* Waits for the parent to map the namespace's root to another user, and then becomes that. */
static int compile_in_namespace(int ready, int mapped)
{
	char byte;

	must(setresuid(0, 0, 0));
	become(USER);
	must(unshare(CLONE_NEWUSER));
	must(write(ready, "", 1));
	must(read(mapped, &byte, 1));
	must(setresuid(0, 0, 0));
	return error_of(compile_one());
}

TEST_F(users, pay_for_every_id_in_their_namespaces)
{
	int ready[2], mapped[2];
	pid_t child;
	char byte;

	must(pipe(ready) ?: pipe(mapped));
	must(setresuid(USER, USER, 0));
	ASSERT_LE(0, fill_account());
	must(setresuid(0, 0, 0));
	child = must(fork());
	if (!child)
		_exit(compile_in_namespace(ready[1], mapped[0]));
	must(read(ready[0], &byte, 1));
	must(-write_text(format("/proc/%d/uid_map", child), "0 100000 1"));
	must(write(mapped[1], "", 1));
	EXPECT_EQ(EDQUOT, fate_of(child));
}

static int flood_run(int events)
{
	struct threadbox_run run = { policy_of(0, COMPLAIN), events, THREADBOX_RUN_VERBOSE };

	must(prctl(PR_THREADBOX, THREADBOX_START_RUN, &run, 0, 0));
	return exec_and("read_often", "2000");
}

TEST_F(users, pay_for_the_lines_that_they_leave_unread)
{
	static char lines[1 << 20];
	int events;

	become(USER);
	events = must(open(CONTROL "events", O_RDONLY | O_NONBLOCK));
	ASSERT_EQ(0, IN_CHILD(flood_run(events)));
	EXPECT_EQ(EDQUOT, error_of(compile_one()));
	must(read(events, lines, sizeof(lines) - 1));
	EXPECT_HAS(lines, " lines dropped\n");
	EXPECT_LE(0, compile_one());
}

TEST_F(users, pay_for_their_records)
{
	static struct threadbox_record record;
	unsigned int taken = 0, lost = 0;

	for (int i = 0; i < THREADBOX_RECORDS_MAX; i++)
		make_file(format("%0250d", i));
	become(USER);
	confine(0, DENY);
	for (int i = 0; i < THREADBOX_RECORDS_MAX; i++)
		ASSERT_EQ(EPERM, error_of(open(format("%0250d", i), O_RDONLY)));
	for (; must(sized(THREADBOX_TAKE_RECORD, &record)); taken++)
		lost += record.lost;
	EXPECT_LT(0, lost);
	EXPECT_EQ(THREADBOX_RECORDS_MAX, taken + lost);
}

static int violate_as(uid_t user, int times)
{
	become(user);
	confine(0, DENY);
	while (times--)
		insist(try_reading() == EPERM);
	return 0;
}

/* However budgets were hashed, some of so many users would share one. */
TEST_F(users, cannot_silence_each_other)
{
	int log = log_open(), count = scaled(300);

	must(-write_text(LOG_BURST, "1"));
	for (int i = 0; i < count; i++)
		ASSERT_EQ(0, IN_CHILD(violate_as(2000 + i, 1)));
	EXPECT_EQ(count, count_of(log_lines(log, false), "denied"));
}

TEST_HARNESS_MAIN
