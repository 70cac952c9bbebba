// SPDX-License-Identifier: MIT
/* Putting every thread of the process under a ruleset and a filter. */

#include <errno.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/error.h"
#include "common/lock.h"
#include "landlock/abi.h"
#include "landlock/ceiling.h"
#include "landlock/landlock.h"
#include "landlock/thread.h"

/* A thread that is ending gets this many pauses of a millisecond in which to go. */
#define EXIT_PAUSES 2000
#define ALL_THREADS (SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH)
/* An attempt returns this if another thread is in the way, and nothing has been confined. */
#define NOT_YET 1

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

static int restrict_only_thread(int ruleset, const struct sock_fprog *filter)
{
	if (tb_restrict_thread(ruleset) < 0 ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter) < 0)
		return tb_fail_to_restrict();
	return 0;
}

/*
 * Landlock replaces the other threads' sandboxes, which would free a confined one. seccomp refuses
 * to do that, so a filter that allows everything goes first as a test. The real filter goes last,
 * because it tells later calls that the ceiling is whole. The caller holds the lock, so no thread
 * can begin to confine itself meanwhile.
 */
static int restrict_all_threads(int ruleset, const struct sock_fprog *filter)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	const struct sock_fprog test = { 1, &allow };

	if (tb_rulesets_taken() > 1)
		return NOT_YET;
	if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0)
		return tb_fail_to_restrict();
	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, ALL_THREADS, &test) < 0)
		return errno == ESRCH ? NOT_YET : tb_fail_to_restrict();
	if (tb_drop_capabilities_everywhere() < 0)
		return -1;
	if (syscall(SYS_landlock_restrict_self, ruleset, RESTRICT_ALL_THREADS) < 0 ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, ALL_THREADS, filter) < 0)
		return tb_fail_to_restrict();
	return 0;
}

static int attempt(int ruleset, const struct sock_fprog *filter, bool has_all_threads)
{
	int result;

	if (is_only_thread())
		return restrict_only_thread(ruleset, filter);
	if (!has_all_threads)
		return NOT_YET;
	tb_lock();
	result = restrict_all_threads(ruleset, filter);
	tb_unlock();
	return result;
}

/*
 * A thread is still listed for a moment after it has been joined, and nothing tells it from one
 * that will go on running. So those that are in the way get some time to go.
 */
int tb_ceiling_apply(int ruleset, const struct sock_fprog *filter)
{
	const struct timespec pause = { .tv_nsec = 1000 * 1000 };
	bool has_all_threads = tb_landlock_abi() >= ABI_WITH_ALL_THREADS;

	for (int pauses = 0; pauses < EXIT_PAUSES; pauses++) {
		int result = attempt(ruleset, filter, has_all_threads);

		if (result != NOT_YET)
			return result;
		nanosleep(&pause, NULL);
	}
	if (has_all_threads)
		return tb_compat_refuse("a ceiling over threads that are confined already",
					"restrict the process before it confines any");
	return tb_compat_refuse("a ceiling over threads that are running",
				"restrict the process before it starts any");
}
