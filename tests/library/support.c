// SPDX-License-Identifier: MIT
/* What the cases share. */

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "support.h"

void fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: %s; last error: %s\n", file, line, condition, threadbox_error());
	exit(1);
}

bool has_promises(const char *promises)
{
	struct threadbox_sandbox sandbox;

	return threadbox_current(&sandbox) == 1 && !strcmp(sandbox.promises, promises);
}

bool unconfined(void)
{
	struct threadbox_sandbox sandbox;

	return threadbox_current(&sandbox) == 0 && can_read("/etc/passwd");
}

struct threadbox_policy *compiled(const char *promises)
{
	struct threadbox_policy *policy = threadbox_policy_new(promises, NULL);

	CHECK(threadbox_policy_compile(policy) == 0);
	return policy;
}

struct threadbox_policy *denying(const char *promises)
{
	struct threadbox_policy *policy = threadbox_policy_new(promises, NULL);

	CHECK(threadbox_policy_set(policy, "on_violation", "deny") == 0);
	return policy;
}

bool can_read(const char *path)
{
	int fd = open(path, O_RDONLY);

	CHECK(fd >= 0 || errno == EPERM);
	return fd >= 0 && close(fd) == 0;
}

int status_of(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child);
	return status;
}
