// SPDX-License-Identifier: MIT
/*
 * Keeping a contained command's signals from the rest of its process group. A pid namespace hides
 * other processes, but kill(0, ...) names none, and reaches the script that started tbctl. A group
 * of its own would cost the command its terminal.
 */

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/output.h"
#include "contain/signals.h"

#define LANDLOCK_SCOPE_SIGNALS (1ULL << 1)
#define FIRST_ARGUMENT \
	(offsetof(struct seccomp_data, args) + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0))

/* Under Landlock, a signal to the group still reaches the members that are in the run. */
static int scope_with_landlock(void)
{
	const uint64_t handled[] = { 0, 0, LANDLOCK_SCOPE_SIGNALS };
	int ruleset = syscall(SYS_landlock_create_ruleset, handled, sizeof(handled), 0), result;

	if (ruleset < 0)
		return -1;
	result = syscall(SYS_landlock_restrict_self, ruleset, 0);
	close(ruleset);
	return result;
}

static int refuse_signals_to_own_group(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_kill, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, FIRST_ARGUMENT),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { COUNT_OF(steps), steps };

	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int keep_signals_inside(void)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -1;
	return scope_with_landlock() == 0 ? 0 : refuse_signals_to_own_group();
}
