// SPDX-License-Identifier: MIT
/* Running another program in a sandbox. */

#include <errno.h>
#include <fcntl.h>

#include "compat.h"
#include "error.h"
#include "run.h"

int tb_events_open(void)
{
	return tb_kernel_open("events", O_RDONLY | O_NONBLOCK);
}

int tb_start_run(const struct threadbox_policy *policy, int events, uint32_t flags)
{
	struct threadbox_run run = {
		.ceiling = tb_policy_reference(policy),
		.events_fd = events,
		.flags = flags,
	};

	if (policy->compat)
		return tb_compat_apply(policy, TB_COMPAT_NEXT_PROGRAM);
	if (tb_prctl(THREADBOX_START_RUN, &run) == 0)
		return 0;
	if (errno == E2BIG)
		return tb_fail(E2BIG, "a process has at most %d ceilings: nest fewer runs",
			       THREADBOX_LAYERS_MAX);
	return tb_fail(errno, "the kernel refused to start the run: %s", tb_describe(errno));
}
