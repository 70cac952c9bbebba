// SPDX-License-Identifier: MIT
/* Asking a policy and adding to it. */

#include <stdlib.h>

#include "common/output.h"
#include "common/policies.h"

void check_library(int result)
{
	if (result < 0)
		die("%s", threadbox_error());
}

bool policy_allows(const struct threadbox_policy *policy, uint32_t promise, const char *operation,
		   const char *path)
{
	const struct tb_use use = { .promise = promise, .operation = operation, .path = path };
	struct tb_answer answer;

	check_library(tb_policy_ask(policy, &use, &answer));
	free(answer.value);
	return answer.allowed;
}

void policy_allow_writing(struct threadbox_policy *policy, const char *path)
{
	/* The wpath promise already allows writing, and a write rule beside it is an error. */
	if (!(tb_policy_promises(policy) & THREADBOX_PROMISE_WPATH))
		check_library(threadbox_policy_set(policy, "write", path));
	else if (!(tb_policy_promises(policy) & THREADBOX_PROMISE_RPATH))
		check_library(threadbox_policy_set(policy, "read", path));
}
