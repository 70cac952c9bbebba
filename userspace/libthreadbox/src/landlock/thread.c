// SPDX-License-Identifier: MIT
/* What a thread gives up besides system calls: files, new privileges and capabilities. */

#include <dirent.h>
#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/error.h"
#include "landlock/thread.h"

/* These are the capabilities that the module lets a confined root keep, except for chroot. */
#define ORDINARY_CAPS \
	(1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH | 1U << CAP_FOWNER | \
	 1U << CAP_FSETID | 1U << CAP_KILL | 1U << CAP_SETGID | 1U << CAP_SETUID | \
	 1U << CAP_SETPCAP | 1U << CAP_NET_BIND_SERVICE | 1U << CAP_IPC_LOCK | \
	 1U << CAP_IPC_OWNER | 1U << CAP_SYS_NICE | 1U << CAP_LEASE)

/* The other threads get this many pauses of a millisecond in which to drop theirs. */
#define DROP_PAUSES 2000

/* Returns 1 if a thread has others than those, 0 if it has none, and -1 on failure. */
static int get_capabilities(pid_t thread, struct __user_cap_data_struct sets[2])
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, thread };

	if (syscall(SYS_capget, &header, sets) < 0)
		return -1;
	return sets[0].permitted & ~ORDINARY_CAPS || sets[1].permitted;
}

/* Capabilities belong to a thread, and no_new_privs keeps exec from bringing them back. */
static int drop_administrative_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];
	int has_more = get_capabilities(0, sets);

	if (has_more <= 0)
		return has_more;
	sets[0].effective &= ORDINARY_CAPS;
	sets[0].permitted &= ORDINARY_CAPS;
	sets[0].inheritable &= ORDINARY_CAPS;
	sets[1] = (struct __user_cap_data_struct) { 0 };
	return syscall(SYS_capset, &header, sets);
}

static void drop_on_signal(int number)
{
	int error = errno;

	(void)number;
	drop_administrative_capabilities();
	errno = error;
}

/*
 * Sends the signal @number, or none if it is 0, to each thread that has administrative
 * capabilities. Returns how many there were, or -1.
 */
static int signal_capable_threads(int number)
{
	DIR *threads = opendir("/proc/self/task");
	const struct dirent *entry;
	int count = 0;

	if (!threads)
		return -1;
	/* cppcheck-suppress readdirCalled ; no other thread has this stream */
	while ((entry = readdir(threads))) {
		struct __user_cap_data_struct sets[2];
		pid_t thread = atoi(entry->d_name);

		/* A thread that has just ended may have started another, so it counts too. */
		if (thread && get_capabilities(thread, sets)) {
			syscall(SYS_tgkill, getpid(), thread, number);
			count++;
		}
	}
	closedir(threads);
	return count;
}

/* Returns a real-time signal that the program neither handles nor waits for, or 0. */
static int unused_signal(struct sigaction *action)
{
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	for (int number = SIGRTMAX; number >= SIGRTMIN; number--)
		if (!sigismember(&blocked, number) && sigaction(number, NULL, action) == 0 &&
		    action->sa_handler == SIG_DFL)
			return number;
	return 0;
}

/* A listing can miss a thread while others end, so it takes two in a row that find none. */
static bool signal_until_dropped(int number)
{
	const struct timespec pause = { .tv_nsec = 1000 * 1000 };

	for (int pauses = 0; pauses < DROP_PAUSES; pauses++) {
		/* Real-time signals queue up, so they are sent less and less often. */
		if (!signal_capable_threads((pauses & (pauses - 1)) ? 0 : number) &&
		    !signal_capable_threads(0))
			return true;
		nanosleep(&pause, NULL);
	}
	return false;
}

/* No call changes another thread's capabilities, so each is asked by a signal, as for setuid(). */
int tb_drop_capabilities_everywhere(void)
{
	struct sigaction old, drop = {
		.sa_handler = drop_on_signal,
		.sa_flags = SA_RESTART | SA_ONSTACK,
	};
	struct __user_cap_data_struct sets[2];
	int number, capable = signal_capable_threads(0);
	bool dropped = false;

	/* Without a list, as under an earlier ceiling, the others are taken to be like this one. */
	if (capable <= 0 && !get_capabilities(0, sets))
		return 0;
	number = capable > 0 ? unused_signal(&old) : 0;
	if (number && sigaction(number, &drop, NULL) == 0) {
		dropped = signal_until_dropped(number);
		/* This discards the signals that are pending, which would kill the process. */
		signal(number, SIG_IGN);
		sigaction(number, &old, NULL);
	}
	if (dropped)
		return 0;
	return tb_compat_refuse("a ceiling over root's threads that block signals, or that /proc "
				"does not list", "restrict the process before it starts any");
}

int tb_restrict_thread(int ruleset)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0 ||
	    syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
		return -1;
	return drop_administrative_capabilities();
}

int tb_fail_to_restrict(void)
{
	if (errno == E2BIG)
		return tb_fail(EOVERFLOW, "the compat backend stacks at most 16 different "
			       "sandboxes on a thread: use a fresh thread");
	return tb_fail(errno == EPERM ? EACCES : errno, "the kernel refused the sandbox: %s",
		       tb_describe(errno));
}
