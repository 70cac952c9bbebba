// SPDX-License-Identifier: MIT
/* Running another program in a sandbox. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "compat.h"
#include "error.h"
#include "paths.h"
#include "promises.h"
#include "run.h"

int tb_policy_after_read(struct threadbox_policy *policy, const char *text)
{
	/* A path may hold colons; a promise string cannot. */
	const char *colon = strrchr(text, ':');
	char path[PATH_MAX];
	struct tb_path_rule rule = {
		.path = path,
		.kind = THREADBOX_RULE_TAINT,
		.source = { "after-read", text, 0 },
	};

	if (colon && tb_parse_promises(colon + 1, &rule.when) < 0)
		return tb_fail_at(NULL, &rule.source);
	if (!rule.when || colon == text || colon - text >= PATH_MAX) {
		tb_fail(EINVAL, "write a path, a colon and the promises to lose, as in secrets:net");
		return tb_fail_at(NULL, &rule.source);
	}
	snprintf(path, sizeof(path), "%.*s", (int)(colon - text), text);
	return tb_add_object(&policy->rules, &rule) < 0 ? tb_fail_at(NULL, &rule.source) : 0;
}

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
	if (tb_enter(THREADBOX_START_RUN, &run.ceiling) == 0)
		return 0;
	if (errno == E2BIG)
		return tb_fail(E2BIG, "a process has at most %d ceilings: nest fewer runs",
			       THREADBOX_LAYERS_MAX);
	return tb_fail_to_enter(policy, THREADBOX_START_RUN, errno);
}
