// SPDX-License-Identifier: GPL-2.0-only
/* The records from which a thread learns of its own violations. */
#include "common.h"
#include "rules.h"
#include "sockets.h"

#include <signal.h>

static struct threadbox_record record;

static int take(void)
{
	return must(sized(THREADBOX_TAKE_RECORD, &record));
}

static int enter_telling(struct threadbox_step *step, int mode, int signal)
{
	*step = (struct threadbox_step){
		inherited_policy_of(PROC, mode), .flags = THREADBOX_STEP_TELL, .signal = signal,
	};
	return sized(THREADBOX_ENTER_STEP, step);
}

static int leave_telling(struct threadbox_step *step)
{
	return prctl(PR_THREADBOX, THREADBOX_LEAVE_SCOPE, &step->scope.token, 0, 0);
}

TEST(a_record_gives_the_details_and_counts_repeats)
{
	struct address target = address_of(start_server(AF_INET, SOCK_STREAM));
	struct threadbox_enter policy = policy_of(PROC, DENY);
	int fd = must(socket(AF_INET, SOCK_STREAM, 0));

	ASSERT_EQ(0, take());
	ASSERT_EQ(0, enter(THREADBOX_DECLARE, &policy));
	ASSERT_EQ(-1, open("/etc/passwd", O_RDONLY));
	ASSERT_EQ(-1, connect(fd, &target.any, target.size));
	ASSERT_EQ(-1, open("/etc/passwd", O_RDONLY));

	ASSERT_EQ(1, take());
	EXPECT_EQ(NET, record.promise);
	EXPECT_STREQ(format("127.0.0.1:%d", ntohs(target.v4.sin_port)), record.address);
	EXPECT_STREQ("", record.path);
	ASSERT_EQ(1, take());
	EXPECT_EQ(2, record.count);
	EXPECT_EQ(RPATH, record.promise);
	EXPECT_EQ(PROC, record.declared);
	EXPECT_EQ(policy.policy_id, record.policy_id);
	EXPECT_EQ(THREADBOX_RECORD_REFUSED, record.flags);
	EXPECT_STREQ(SANDBOX_NAME, record.name);
	EXPECT_STREQ("read", record.operation);
	EXPECT_STREQ("/etc/passwd", record.path);
	EXPECT_EQ(0, take());
}

TEST(complain_mode_records_only_violations)
{
	confine(RPATH, COMPLAIN);
	ASSERT_EQ(0, try_reading());
	must(socket(AF_INET, SOCK_STREAM, 0));
	ASSERT_EQ(1, take());
	EXPECT_EQ(NET, record.promise);
	EXPECT_EQ(0, record.flags & THREADBOX_RECORD_REFUSED);
	EXPECT_EQ(0, take());
}

TEST(the_oldest_records_give_way_and_are_counted)
{
	int taken = 1;

	enter_empty_directory();
	confine(0, DENY);
	for (int i = 0; i < THREADBOX_RECORDS_MAX + 3; i++)
		ASSERT_EQ(-1, mkdir(format("%d", i), 0755));
	ASSERT_EQ(1, take());
	EXPECT_EQ(3, record.lost);
	EXPECT_STREQ("/3", strrchr(record.path, '/'));
	for (; take(); taken++)
		EXPECT_EQ(0, record.lost);
	EXPECT_EQ(THREADBOX_RECORDS_MAX, taken);
}

TEST(a_bad_argument_loses_no_record)
{
	static struct { struct threadbox_record record; char more[8]; } larger;
	struct threadbox_record *fixed = shared_memory(sizeof(*fixed));

	confine(0, DENY);
	ASSERT_EQ(EPERM, try_reading());
	EXPECT_EQ(EFAULT, error_of(sized(THREADBOX_TAKE_RECORD, (struct threadbox_record *)NULL)));
	EXPECT_EQ(EINVAL, error_of(prctl(PR_THREADBOX, THREADBOX_TAKE_RECORD, fixed,
					 sizeof(*fixed) - 1, 0)));
	must(mprotect(fixed, sizeof(*fixed), PROT_READ));
	EXPECT_EQ(EFAULT, error_of(sized(THREADBOX_TAKE_RECORD, fixed)));

	larger.more[7] = 1;
	EXPECT_EQ(1, sized(THREADBOX_TAKE_RECORD, &larger));
	EXPECT_EQ(RPATH, larger.record.promise);
	EXPECT_EQ(0, larger.more[7]);
}

TEST(only_a_step_that_asks_is_told)
{
	struct threadbox_step step;
	__u64 silent;

	ASSERT_EQ(0, enter_telling(&step, DENY, 0));
	EXPECT_EQ(0, leave_telling(&step));
	silent = enter_step(0, DENY);
	ASSERT_EQ(EPERM, try_reading());
	EXPECT_EQ(0, prctl(PR_THREADBOX, THREADBOX_LEAVE_SCOPE, &silent, 0, 0));
	EXPECT_EQ(1, enter_telling(&step, DENY, 0));
	EXPECT_EQ(1, leave_telling(&step));
	ASSERT_EQ(1, take());
	EXPECT_EQ(THREADBOX_RECORD_REFUSED | THREADBOX_RECORD_STEP, record.flags);
	EXPECT_EQ(0, enter_telling(&step, DENY, 0));
}

TEST(a_step_takes_no_unknown_flag_or_signal)
{
	struct threadbox_step step = { policy_of(0, DENY), .flags = 2 };

	EXPECT_EQ(EINVAL, error_of(sized(THREADBOX_ENTER_STEP, &step)));
	EXPECT_EQ(EINVAL, error_of(enter_telling(&step, DENY, 1000)));
	EXPECT_EQ(0, state().layers);
}

static int signals, signalled_serial;

static void count_signal(int signal, siginfo_t *info, void *context)
{
	signals++;
	signalled_serial = info->si_int;
}

TEST(a_new_record_brings_one_signal_which_interrupts_nothing)
{
	struct sigaction action = { .sa_sigaction = count_signal, .sa_flags = SA_SIGINFO };
	struct threadbox_step step;
	pid_t writer;

	enter_empty_directory();
	must(mkfifo("pipe", 0600));
	must(sigaction(SIGUSR1, &action, NULL));
	writer = must(fork());
	if (!writer) {
		usleep(200000);
		_exit(open("pipe", O_WRONLY) < 0);
	}
	ASSERT_EQ(0, enter_telling(&step, COMPLAIN, SIGUSR1));
	ASSERT_EQ(0, error_of(open("pipe", O_RDONLY)));
	ASSERT_EQ(0, error_of(open("pipe", O_RDONLY | O_NONBLOCK)));
	EXPECT_EQ(1, signals);
	ASSERT_EQ(1, take());
	EXPECT_EQ(record.serial, signalled_serial);
	EXPECT_EQ(0, fate_of(writer));
}

TEST(the_thread_gets_the_records_of_what_has_inherited_its_step)
{
	struct threadbox_step step;

	/* The default action of this signal would end a child that got it. */
	ASSERT_EQ(0, enter_telling(&step, DENY, SIGUSR1));
	EXPECT_EQ(EPERM, IN_CHILD(IN_CHILD(try_reading())));
	EXPECT_EQ(1, leave_telling(&step));
	ASSERT_EQ(1, take());
	EXPECT_EQ(RPATH, record.promise);
	EXPECT_NE(0, record.flags & THREADBOX_RECORD_PASSED_ON);
	EXPECT_EQ(0, take());
}

TEST(a_child_starts_with_no_records)
{
	confine(PROC, DENY);
	ASSERT_EQ(EPERM, try_reading());
	EXPECT_EQ(0, IN_CHILD(take()));
	EXPECT_EQ(1, take());
}

TEST(complain_logs_each_violation_of_rules_once_and_not_what_they_grant)
{
	int log = log_open();
	const char *lines;

	enter_empty_directory();
	make_file("granted");
	make_file("a");
	make_file("b");
	promising(0);
	may_read("granted");
	confine_by_rules(COMPLAIN);
	for (int i = 0; i < 2; i++) {
		must(open("granted", O_RDONLY));
		must(open("a", O_RDONLY));
		must(open("b", O_RDONLY));
	}
	lines = log_lines(log, false);
	EXPECT_EQ(2, count_of(lines, "\n"));
	EXPECT_EQ(2, count_of(lines, " granted=no "));
}

static int use_as_another_user(void)
{
	become(1003);
	for (int i = 0; i < 100; i++) {
		__u64 token = scope(RPATH, COMPLAIN);

		must(-try_reading());
		must(-leave(token));
	}
	confine(RPATH, COMPLAIN);
	return error_of(socket(AF_INET, SOCK_STREAM, 0));
}

TEST(granted_uses_never_drown_a_violation_out)
{
	int log = log_open();

	ASSERT_EQ(0, write_text(LOG_BURST, "5"));
	EXPECT_EQ(0, IN_CHILD(use_as_another_user()));
	EXPECT_EQ(0, write_text(LOG_BURST, "100000"));
	EXPECT_EQ(1, count_of(log_lines(log, false), "net promise: allowed"));
}

TEST_HARNESS_MAIN
