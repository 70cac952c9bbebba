// SPDX-License-Identifier: MIT
/* Whether a filter can have a supervisor here. */

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text.h"
#include "compat/state.h"
#include "compat/support.h"
#include "supervisor/supervisor.h"

/* From Linux 5.19, only a fatal signal interrupts a call that the supervisor has begun. */
#define WAIT_KILLABLY (1U << 5)

/* The kernel checks the flags before it looks for the program. */
static bool knows_flags(unsigned int flags)
{
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, NULL) < 0 && errno == EFAULT;
}

unsigned int tb_listener_flags(void)
{
	const unsigned int best = SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLY;

	return knows_flags(best) ? best : SECCOMP_FILTER_FLAG_NEW_LISTENER;
}

static void *try_listener(void *error)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	const struct sock_fprog program = { 1, &allow };
	int listener;

	prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL);
	listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			   &program);
	*(int *)error = listener < 0 ? errno : 0;
	if (listener >= 0)
		close(listener);
	return NULL;
}

/*
 * A chain of filters has room for one listener, which a container's runtime may have taken. Only
 * trying tells, so a spare thread tries, once.
 */
static bool has_room_for_listener(void)
{
	static atomic_int known_error = -1;
	int error = known_error;
	pthread_t spare;

	if (error >= 0 || prctl(PR_GET_SECCOMP) == 0)
		return error <= 0;
	if (pthread_create(&spare, NULL, try_listener, &error))
		return false;
	pthread_join(spare, NULL);
	/* Starting the supervisor will meet the shortage again, and name it. */
	if (tb_is_shortage(error))
		return true;
	known_error = error;
	return !error;
}

static bool proc_shows_own_namespace(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       tb_parse_number(self) == getpid();
}

const char *tb_why_unsupervised(const struct threadbox_state *state, enum tb_extent extent)
{
	if (extent == TB_PROCESS)
		return "a ceiling has none, as it would be a way out; tbctl run has one";
	if (state->layers)
		return "only a thread's first sandbox can have one";
	if (tb_compat_supervision() & ~TB_ONLY_COMPLAINS)
		return "the tbctl run around this program has the only one";
	if (state->ceilings &&
	    (extent != TB_THREAD || !(state->usable & THREADBOX_PROMISE_THREADING)))
		return "the ceiling over this process leaves no room for one";
	if (!knows_flags(SECCOMP_FILTER_FLAG_NEW_LISTENER))
		return "seccomp's user notification is refused here";
	if (!proc_shows_own_namespace())
		return "/proc is not mounted for this process's pid namespace";
	if (!has_room_for_listener())
		return "a container's runtime or another sandbox has the only seccomp listener";
	if (!state->ceilings && process_vm_readv(getpid(), NULL, 0, NULL, 0, 0) < 0)
		return "process_vm_readv() is refused here";
	return NULL;
}
