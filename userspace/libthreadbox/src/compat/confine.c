// SPDX-License-Identifier: MIT
/* Putting rulesets and a filter in force. */

#include <errno.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/error.h"
#include "compat/confine.h"
#include "compat/support.h"
#include "landlock/ceiling.h"
#include "landlock/landlock.h"
#include "landlock/thread.h"

struct rulesets {
	int fds[THREADBOX_LAYERS_MAX];
	size_t count;
};

static unsigned int ruleset_flags(const struct tb_supervision *plan)
{
	return (plan->extent == TB_THREAD ? TB_RULESET_KEEP : 0) |
	       ((plan->duties & TB_DUTY_SOCKETS) ? TB_RULESET_SUPERVISED : 0) |
	       ((plan->duties & TB_DUTY_NAMES) ? TB_RULESET_NAMES : 0);
}

void tb_compat_prepare_fork(struct threadbox_policy *policy, enum tb_extent extent)
{
	struct tb_supervision plan = { &policy, 1, extent, .events = -1 };
	struct threadbox_state state = tb_compat_state_or_none();
	struct tb_filter_key key;
	int ruleset;

	/* Inside a sandbox the child may have nothing to add, and would leave the ruleset open. */
	if (state.layers || state.ceilings || policy->complain)
		return;
	if (!tb_why_unsupervised(&state, extent))
		plan.duties = tb_choose_duties(&plan, 0);
	key = tb_key_for(&plan, state);
	tb_prepare_filter(&key);
	ruleset = tb_ruleset_take(policy, &state,
				  ruleset_flags(&plan) | TB_RULESET_KEEP | TB_RULESET_FOR_CHILDREN);
	if (ruleset >= 0)
		tb_ruleset_put(ruleset);
	else
		tb_ruleset_forget(policy);
}

static int take_rulesets(const struct tb_supervision *plan, const struct threadbox_state *before,
			 struct rulesets *rulesets)
{
	for (size_t i = 0; i < plan->count; i++) {
		int fd;

		if (plan->policies[i]->complain)
			continue;
		fd = tb_ruleset_take(plan->policies[i], before, ruleset_flags(plan));
		if (fd < 0)
			return -1;
		rulesets->fds[rulesets->count++] = fd;
	}
	return 0;
}

static int restrict_thread(const struct tb_supervision *plan, const struct rulesets *rulesets,
			   const struct sock_fprog *filter)
{
	unsigned int flags = plan->duties ? tb_listener_flags() : 0;
	int result = prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL);

	for (size_t i = 0; result == 0 && i < rulesets->count; i++)
		result = tb_restrict_thread(rulesets->fds[i]);
	if (result == 0)
		result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, filter);
	if (result >= 0)
		return result;
	return tb_is_shortage(errno) ? tb_fail_short(errno) : tb_fail_to_restrict();
}

/* A ceiling would cover the supervisor's threads, and kill for what they do. */
static int restrict_process(int ruleset, const struct sock_fprog *filter)
{
	if (!tb_supervisor_retire())
		return tb_compat_refuse(
			"a ceiling over sandboxed threads or processes that are running",
			"restrict the process before it starts any");
	return tb_ceiling_apply(ruleset, filter);
}

/* Whatever is likely to fail is done before the thread is changed. */
int tb_compat_confine(const struct tb_supervision *plan, const struct threadbox_state *before,
		      uint64_t exec_key)
{
	struct tb_filter_key key = tb_key_for(plan, *before);
	struct rulesets rulesets = { .count = 0 };
	struct sock_fprog filter;
	int result;

	key.exec_key = exec_key;
	result = tb_copy_filter(&key, &filter) ?: take_rulesets(plan, before, &rulesets);
	if (result == 0 && plan->extent == TB_PROCESS)
		result = restrict_process(rulesets.fds[0], &filter);
	else if (result == 0)
		result = restrict_thread(plan, &rulesets, &filter);
	while (rulesets.count)
		tb_ruleset_put(rulesets.fds[--rulesets.count]);
	tb_close_inherited_rulesets();
	free(filter.filter);
	return result;
}
