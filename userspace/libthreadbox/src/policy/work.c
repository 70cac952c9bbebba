// SPDX-License-Identifier: MIT
/* The defaults for a piece of work, and the variable that switches its mode. */

#include <errno.h>

#include "common/error.h"
#include "common/text.h"
#include "policy/options.h"

const char *threadbox_mode(void)
{
	static const char *const modes[] = { "", "kill", "deny", "report", "off" };
	const char *wanted = secure_getenv("THREADBOX_MODE") ?: "";

	for (size_t i = 0; i < TB_COUNT(modes); i++)
		if (tb_is(wanted, modes[i]))
			return modes[i];
	tb_fail(EINVAL, "THREADBOX_MODE is \"%.64s\": use kill, deny, report or off, or unset it",
		wanted);
	return NULL;
}

struct threadbox_policy *threadbox_policy_for_work(const struct threadbox_policy *policy)
{
	const char *mode = threadbox_mode();
	struct threadbox_policy *copy = mode ? threadbox_policy_copy(policy) : NULL;

	if (!copy)
		return NULL;
	copy->is_for_work = true;
	copy->deny |= !tb_policy_names(policy, TB_ON_VIOLATION);
	copy->inherit |= !tb_policy_names(policy, TB_INHERIT);
	copy->check_peers |= !tb_policy_names(policy, TB_CHECK_PEERS);
	/* A thread that keeps the sandbox is no way out of it. */
	if (copy->inherit)
		copy->promises |= THREADBOX_PROMISE_THREADING;
	if (*mode && !tb_is(mode, "off")) {
		copy->deny = !tb_is(mode, "kill");
		copy->complain = tb_is(mode, "report");
		copy->named |= 1U << TB_ON_VIOLATION;
	}
	return copy;
}
