// SPDX-License-Identifier: MIT
/* What the compat backend needs of the kernel, and what it cannot enforce. */

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/error.h"
#include "compat/calls.h"
#include "compat/libseccomp.h"
#include "compat/state.h"
#include "compat/support.h"
#include "landlock/landlock.h"
#include "policy/options.h"
#include "policy/tmp.h"
#include "supervisor/supervisor.h"

#define LANDLOCK_ABI_WITH_PORTS 4
#define BOOT_ANOTHER "boot a kernel with \"threadbox\" or \"landlock\" in its lsm= list"

const char *tb_compat_why_unavailable(void)
{
	uint32_t action = SECCOMP_RET_KILL_PROCESS;
	const struct tb_libseccomp *library;

	if (tb_landlock_abi() < 1)
		return "Landlock: " BOOT_ANOTHER;
	if (syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) < 0)
		return "seccomp: " BOOT_ANOTHER;
	library = tb_libseccomp();
	if (!library)
		return "libseccomp.so.2: install libseccomp2, or free a descriptor to load it with";
	if (!tb_architecture(library->arch_native()))
		return "a 64-bit program for x86-64, arm64 or riscv64: boot a kernel with "
		       "Threadbox";
	return NULL;
}

static bool promises_all(const struct threadbox_policy *policy, uint32_t promises)
{
	return (policy->promises & promises) == promises;
}

/* Landlock cannot tell a new file from an old one, but rpath and wpath allow both anyway. */
bool tb_needs_supervised_tmp(const struct threadbox_policy *policy)
{
	return tb_policy_tmp(policy) &&
	       !promises_all(policy, THREADBOX_PROMISE_RPATH | THREADBOX_PROMISE_WPATH);
}

/* Landlock cannot keep one name from being made beside others. */
bool tb_needs_supervised_names(const struct threadbox_policy *policy)
{
	return policy->guarding_kinds & 1U << THREADBOX_RULE_READ;
}

/* Landlock's rules on ports would not hold for the connections that an outer supervisor makes. */
bool tb_needs_supervised_sockets(const struct threadbox_policy *policy)
{
	if (policy->promises & THREADBOX_PROMISE_UNIX && !policy->has_covers &&
	    tb_policy_hides(policy) &&
	    (!tb_landlock_limits_unix() || tb_compat_supervision() & TB_DUTY_SOCKETS))
		return true;
	return tb_policy_has_socket_rules(policy) &&
	       (!tb_policy_has_only_ports(policy) || tb_landlock_abi() < LANDLOCK_ABI_WITH_PORTS ||
		tb_compat_supervision() & TB_DUTY_SOCKETS);
}

static const char *what_needs_supervisor(const struct threadbox_policy *policy)
{
	if (policy->complain)
		return "complain mode";
	if (tb_needs_supervised_tmp(policy))
		return "tmp";
	if (tb_needs_supervised_names(policy))
		return "read on a pattern or a missing path beneath write";
	if (!tb_needs_supervised_sockets(policy))
		return NULL;
	if (!tb_policy_has_socket_rules(policy))
		return "hide beside unix";
	return policy->blocks ? "block" : "connect or bind rules";
}

/* The supervisor knows a blocked socket by its path, so the sandbox must not be able to move it. */
static bool can_move(const struct threadbox_policy *policy, const struct tb_path_rule *blocked)
{
	for (size_t i = 0; i < policy->rules.path_count; i++) {
		const struct tb_path_rule *rule = &policy->rules.paths[i];

		if (rule->kind == THREADBOX_RULE_WRITE &&
		    (tb_is_within(blocked->path, rule->path) ||
		     (!blocked->pattern && tb_is_within(rule->path, blocked->path))))
			return true;
	}
	return policy->promises & THREADBOX_PROMISE_WPATH;
}

static int check_path_rule(const struct threadbox_policy *policy, const struct tb_path_rule *rule)
{
	if (rule->kind == THREADBOX_RULE_TAINT)
		return tb_compat_refuse("after-read", "use a pipeline of two runs");
	if (rule->kind == THREADBOX_RULE_BLOCK && can_move(policy, rule))
		return tb_compat_refuse("block on a socket that the sandbox could rename",
					"use write rules that leave its directory out");
	return 0;
}

int tb_compat_check_unsupervised(const struct threadbox_policy *policy, const char *reason)
{
	const char *feature = what_needs_supervisor(policy);

	if (!feature)
		return 0;
	return tb_fail(EOPNOTSUPP,
		       "the compat backend cannot enforce %s without its supervisor, and "
		       "%s: leave that out of this sandbox, or boot a kernel with Threadbox",
		       feature, reason);
}

int tb_compat_check_policy(const struct threadbox_policy *policy)
{
	struct threadbox_state state = tb_compat_state_or_none();
	const struct tb_rules *rules = &policy->rules;
	const char *reason = NULL;

	/*
	 * With both promises every peer is allowed, so there is nothing to check. Where check_peers
	 * is only the default for a piece of work, compat does without it.
	 */
	if (policy->check_peers && tb_policy_names(policy, TB_CHECK_PEERS) &&
	    !promises_all(policy, THREADBOX_PROMISE_NET | THREADBOX_PROMISE_UNIX))
		return tb_compat_refuse("check_peers", "leave the option out");
	for (size_t i = 0; i < rules->path_count; i++)
		if (check_path_rule(policy, &rules->paths[i]) < 0)
			return tb_fail_at(policy->file, &rules->paths[i].source);
	/* A confined thread may be making the policy for another, so only entering it can tell. */
	if (!state.layers && !(state.flags & THREADBOX_STATE_LEARNING) &&
	    what_needs_supervisor(policy))
		reason = tb_why_unsupervised(&state, TB_THREAD);
	return reason ? tb_compat_check_unsupervised(policy, reason) : tb_landlock_check(policy);
}
