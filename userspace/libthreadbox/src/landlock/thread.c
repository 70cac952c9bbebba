// SPDX-License-Identifier: MIT
/* Putting the calling thread under a Landlock ruleset. */

#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/error.h"
#include "landlock/thread.h"

/* These are the capabilities that the module lets a confined root keep, except for chroot. */
#define ORDINARY_CAPS \
	(1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH | 1U << CAP_FOWNER | \
	 1U << CAP_FSETID | 1U << CAP_KILL | 1U << CAP_SETGID | 1U << CAP_SETUID | \
	 1U << CAP_SETPCAP | 1U << CAP_NET_BIND_SERVICE | 1U << CAP_IPC_LOCK | \
	 1U << CAP_IPC_OWNER | 1U << CAP_SYS_NICE | 1U << CAP_LEASE)

/* Capabilities belong to a thread, and no_new_privs keeps exec from bringing them back. */
static int drop_administrative_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];

	if (syscall(SYS_capget, &header, sets) < 0)
		return -1;
	if (!(sets[0].permitted & ~ORDINARY_CAPS) && !sets[1].permitted)
		return 0;
	sets[0].effective &= ORDINARY_CAPS;
	sets[0].permitted &= ORDINARY_CAPS;
	sets[0].inheritable &= ORDINARY_CAPS;
	sets[1] = (struct __user_cap_data_struct) { 0 };
	return syscall(SYS_capset, &header, sets);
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
