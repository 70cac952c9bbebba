// SPDX-License-Identifier: MIT
/* The compat backend: seccomp, Landlock and a supervisor, for kernels without the module. */

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/error.h"
#include "compat/compat.h"
#include "compat/confine.h"
#include "compat/support.h"
#include "landlock/landlock.h"
#include "policy/islands.h"
#include "violations/inbox.h"

static int confine_supervised(const struct tb_supervision *plan,
			      const struct threadbox_state *before, struct tb_clocks **clocks)
{
	struct tb_sandbox *sandbox = tb_sandbox_new(plan);
	int listener;

	if (!sandbox)
		return -1;
	tb_inbox_clear();
	tb_supervisor_is_confined = before->ceilings;
	listener = tb_supervisor_start(sandbox) ?: tb_compat_confine(plan, before, 0);
	if (listener < 0) {
		tb_sandbox_release(sandbox);
		return -1;
	}
	*clocks = tb_sandbox_clocks(sandbox);
	return tb_supervise(sandbox, listener);
}

/* Without a supervisor each policy gets a filter of its own, and so keeps its own mode. */
static int confine_unsupervised(struct threadbox_policy *policy, enum tb_extent extent,
				const char *reason)
{
	const struct tb_supervision plan = { &policy, 1, extent, .events = -1 };
	struct threadbox_state before = tb_compat_state_or_none();

	if (before.flags & THREADBOX_STATE_LEARNING)
		return tb_declare_to_learner(policy, extent);
	if (tb_compat_has_filter(tb_identity_of(policy, extent != TB_THREAD)))
		return 0;
	if (reason && tb_compat_check_unsupervised(policy, reason) < 0)
		return -1;
	return tb_compat_confine(&plan, &before, 0);
}

/* The supervisor opens files for a caller only if it can see that caller's ids. */
static bool can_read_status(void)
{
	int fd = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);

	return fd >= 0 && close(fd) == 0;
}

static int confine(struct threadbox_policy *const *policies, size_t count, enum tb_extent extent,
		   struct tb_clocks **clocks)
{
	struct tb_supervision plan = { policies, count, extent, .events = -1 };
	struct threadbox_state before = tb_compat_state_or_none();
	const char *reason = tb_why_unsupervised(&before, extent);
	int result = 0;

	if (!reason)
		plan.duties = tb_choose_duties(&plan, 0);
	if (plan.duties & (TB_DUTY_ENTRIES | TB_DUTY_NAMES) && before.ceilings &&
	    !can_read_status()) {
		reason = "the ceiling over this process keeps it from reading /proc";
		plan.duties = 0;
	}
	if (plan.duties)
		plan.duties |= tb_duties_to_name_entries(&plan);
	if (plan.duties)
		result = confine_supervised(&plan, &before, clocks);
	for (size_t i = 0; result == 0 && i < count; i++) {
		if (!plan.duties)
			result = confine_unsupervised(policies[i], extent, reason);
		if (result == 0 && *policies[i]->name)
			tb_compat_set_name(policies[i]->name);
	}
	return result;
}

static int compile(struct threadbox_policy *policy)
{
	static const uint32_t kinds[] = { THREADBOX_RULE_READ, THREADBOX_RULE_HIDE };
	static _Atomic uint64_t last_id;

	/* A ruleset is made on entry, so a policy that has passed once needs no more work. */
	if (policy->backend)
		return 0;
	policy->id = ++last_id;
	for (size_t i = 0; i < TB_COUNT(kinds); i++) {
		const struct tb_path_rule *name;

		if (tb_find_guarding_name(policy, kinds[i], &name) < 0)
			return -1;
		policy->guarding_kinds |= name ? 1U << kinds[i] : 0;
	}
	return tb_compat_check_policy(policy);
}

static int enter(struct threadbox_policy *policy, enum tb_extent extent, uint64_t *token)
{
	struct threadbox_state before = tb_compat_state_or_none();
	struct tb_clocks *unused;

	(void)token;
	if (extent == TB_SCOPE)
		return tb_compat_refuse("scopes", "use confine");
	if (extent == TB_PROCESS ? before.layers : policy->promises & ~before.declared)
		return tb_fail_not_narrower(policy, &before, extent);
	return confine(&policy, 1, extent, &unused);
}

static int enter_worker(struct threadbox_policy *const *policies, size_t count,
			struct tb_clocks **clocks)
{
	return confine(policies, count, TB_THREAD, clocks);
}

const struct tb_backend tb_compat_backend = {
	.kind = TB_COMPAT,
	.name = "compat",
	.why_unavailable = tb_compat_why_unavailable,
	.compile = compile,
	.enter = enter,
	.release = tb_ruleset_forget,
	.enter_worker = enter_worker,
	.get_state = tb_compat_get_state,
	.take_record = tb_inbox_take,
	.has_records = tb_inbox_has_records,
	.prepare_fork = tb_compat_prepare_fork,
	.open_run = tb_compat_open_run,
	.start_run = tb_compat_start_run,
	.exec = tb_compat_exec,
	.answer_run = tb_compat_answer_run,
	.watch_run = tb_compat_watch_run,
	.end_run = tb_compat_end_run,
};
