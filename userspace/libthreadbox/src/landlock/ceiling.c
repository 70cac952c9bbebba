// SPDX-License-Identifier: MIT
/* Putting every thread of the process under a ruleset and a filter. */

#include <errno.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/error.h"
#include "landlock/ceiling.h"
#include "landlock/thread.h"

/* A thread that is ending gets this many pauses of a millisecond in which to go. */
#define EXIT_PAUSES 2000

static bool is_only_thread(void)
{
	struct stat tasks;

	/* This call changes nothing, and succeeds only if the process has no other thread. */
	if (unshare(CLONE_THREAD) == 0)
		return true;
	/*
	 * Containers often forbid unshare(). This directory has two links, plus one for each
	 * thread.
	 */
	return errno != EINVAL && stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

/*
 * A thread is still listed for a moment after it has been joined, and nothing tells it from one
 * that will go on running. So the others get some time to go.
 */
static bool becomes_only_thread(void)
{
	const struct timespec pause = { .tv_nsec = 1000 * 1000 };

	for (int pauses = 0; !is_only_thread(); pauses++) {
		if (pauses == EXIT_PAUSES)
			return false;
		nanosleep(&pause, NULL);
	}
	return true;
}

int tb_ceiling_apply(int ruleset, const struct sock_fprog *filter)
{
	if (!becomes_only_thread())
		return tb_compat_refuse("a ceiling over threads that are running",
					"restrict the process before it starts any");
	if (tb_restrict_thread(ruleset) < 0 ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter) < 0)
		return tb_fail_to_restrict();
	return 0;
}
