// SPDX-License-Identifier: GPL-2.0-only
/* The table's rows for proc, threading and id. */
#include "promise_table.h"

#include <linux/capability.h>
#include <linux/ioprio.h>
#include <linux/sockios.h>
#include <sys/fsuid.h>
#include <sys/resource.h>
#include <sys/socket.h>

#define IDLE_IO IOPRIO_PRIO_VALUE(IOPRIO_CLASS_IDLE, 0)

static int owned, master_side;
static pid_t other;

static void neighbour(void)
{
	sigset_t signals;

	/* Blocked, so that a signal stays pending where the test can see it. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	must(sigprocmask(SIG_BLOCK, &signals, NULL));
	other = start_idle_process();
	owned = must(socket(AF_UNIX, SOCK_STREAM, 0));
}

static bool signalled(void)
{
	return strstr(read_text(format("/proc/%d/status", other)), "Pnd:\t0000000000000200");
}

static rlim_t file_limit(void)
{
	struct rlimit limit;

	must(prlimit(other, RLIMIT_NOFILE, NULL, &limit));
	return limit.rlim_cur;
}

static int pin(void)
{
	cpu_set_t cpus;

	must(sched_getaffinity(0, sizeof(cpus), &cpus));
	return sched_setaffinity(other, sizeof(cpus), &cpus);
}

static void *mark(void *unused)
{
	outcome->marked = true;
	return NULL;
}

static long run_child(pid_t child)
{
	if (!child) {
		mark(NULL);
		_exit(0);
	}
	return child < 0 ? child : fate_of(child);
}

static int run_vfork(void)
{
	pid_t child = vfork();

	if (!child) {
		outcome->marked = true;
		_exit(0);
	}
	return child;
}

static int run_thread(void)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, mark, NULL);
	return errno ? -1 : pthread_join(thread, NULL);
}

static void terminal(void)
{
	master_side = open_terminal();
}

static void take_terminal(void)
{
	must(setsid());
	signal(SIGHUP, SIG_IGN);
	owned = must(open("pts/0", O_RDWR));
}

#define MARKED	(outcome->marked)
#define OWNED	(fcntl(owned, F_GETOWN) == other)

NEEDS(PROC, fork, nothing, run_child(fork()), MARKED);
NEEDS(PROC, vfork, nothing, run_vfork(), MARKED);
NEEDS(PROC, exec, nothing, exec_helper(), outcome->fate >= 0 && !outcome->returned);
NEEDS(PROC, kill, neighbour, kill(other, SIGUSR1), signalled());
NEEDS(PROC, tgkill, neighbour, tgkill(other, other, SIGUSR1), signalled());
NEEDS(PROC, signal_by_pidfd, neighbour,
	syscall(SYS_pidfd_send_signal, syscall(SYS_pidfd_open, other, 0), SIGUSR1, NULL, 0),
	signalled());
NEEDS(PROC, renice, neighbour, setpriority(PRIO_PROCESS, other, 7),
	getpriority(PRIO_PROCESS, other) == 7);
NEEDS(PROC, set_io_priority, neighbour, syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, other, IDLE_IO),
	syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, other) == IDLE_IO);
NEEDS(PROC, set_scheduler, neighbour,
	sched_setscheduler(other, SCHED_BATCH, &(struct sched_param){}),
	sched_getscheduler(other) == SCHED_BATCH);
NEEDS(PROC, set_affinity, neighbour, pin(), SUCCEEDED);
NEEDS(PROC, set_limit, neighbour, prlimit(other, RLIMIT_NOFILE, &(struct rlimit){ 77, 77 }, NULL),
	file_limit() == 77);
NEEDS(PROC, set_group, nothing, setpgid(other, other), SUCCEEDED, .before = neighbour);
NEEDS(PROC, set_owner, neighbour, fcntl(owned, F_SETOWN, other), OWNED);
NEEDS(PROC, set_owner_ex, neighbour,
	fcntl(owned, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_PID, other }), OWNED);
NEEDS(PROC, set_owner_by_ioctl, neighbour, ioctl(owned, FIOSETOWN, &other), OWNED);
NEEDS(PROC, set_socket_group, neighbour, ioctl(owned, SIOCSPGRP, &other), OWNED);
NEEDS(PROC, signal_foreground, terminal, ioctl(master_side, TIOCSIG, SIGINT), SUCCEEDED);
NEEDS(PROC, set_foreground, terminal, tcsetpgrp(owned, getpid()), SUCCEEDED,
	.before = take_terminal);

NEEDS(THREADING, start_thread, nothing, run_thread(), MARKED);

/* O_ASYNC makes the terminal's foreground process group the owner. Returns whether it did. */
static int terminal_picks_owner(unsigned int promises)
{
	pid_t child = must(fork());
	int slave;

	if (child)
		return fate_of(child);
	enter_empty_directory();
	open_terminal();
	must(setsid());
	slave = must(open("pts/0", O_RDWR));
	signal(SIGHUP, SIG_IGN);
	confine(promises, KILL);
	must(fcntl(slave, F_SETFL, O_ASYNC));
	_exit(fcntl(slave, F_GETOWN) != 0);
}

TEST(a_terminal_signals_its_group_only_under_proc)
{
	EXPECT_EQ(1, terminal_picks_owner(PROC));
	EXPECT_EQ(0, terminal_picks_owner(ALL & ~PROC));
}

/* AT_EXECVE_CHECK only asks whether the program could run. Linux 6.12 does not know it. */
static int ask_about_exec(unsigned int promises)
{
	static const char *const arguments[] = { "program", NULL };

	confine(promises, KILL);
	return error_of(syscall(SYS_execveat, helper_fd, "", arguments, arguments + 1,
				AT_EMPTY_PATH | 0x10000));
}

TEST(asking_about_exec_is_no_violation)
{
	int with_proc = IN_CHILD(ask_about_exec(PROC));

	EXPECT_TRUE(!with_proc || with_proc == EINVAL);
	EXPECT_EQ(with_proc ?: EPERM, IN_CHILD(ask_about_exec(0)));
}

static struct __user_cap_header_struct cap_header = { .version = _LINUX_CAPABILITY_VERSION_3 };
static struct __user_cap_data_struct no_caps[2];

/* Credentials die with the child, so it reports on them itself. */
static long note_ids(long result)
{
	struct __user_cap_data_struct caps[2];
	int error = errno;
	gid_t group = 0;

	must(syscall(SYS_capget, &cap_header, caps));
	getgroups(1, &group);
	outcome->marked = getuid() || setfsuid(-1) || getgid() || setfsgid(-1) ||
			  group == NOBODY || !caps[0].effective;
	errno = error;
	return result;
}

/* These two return the old id whatever happens. */
static long set_fs_id(int (*set)(uid_t))
{
	set(NOBODY);
	errno = EPERM;
	return set(-1) == NOBODY ? 0 : -1;
}

NEEDS(ID, setuid, nothing, note_ids(setuid(NOBODY)), MARKED);
NEEDS(ID, setreuid, nothing, note_ids(setreuid(NOBODY, -1)), MARKED);
NEEDS(ID, seteuid, nothing, note_ids(seteuid(NOBODY)), MARKED);
NEEDS(ID, setfsuid, nothing, note_ids(set_fs_id(setfsuid)), MARKED);
NEEDS(ID, setgid, nothing, note_ids(setgid(NOBODY)), MARKED);
NEEDS(ID, setegid, nothing, note_ids(setegid(NOBODY)), MARKED);
NEEDS(ID, setfsgid, nothing, note_ids(set_fs_id(setfsgid)), MARKED);
NEEDS(ID, setgroups, nothing, note_ids(setgroups(1, &(gid_t){ NOBODY })), MARKED);
NEEDS(ID, capset, nothing, note_ids(syscall(SYS_capset, &cap_header, no_caps)), MARKED);

TEST_HARNESS_MAIN
