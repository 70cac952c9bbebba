// SPDX-License-Identifier: MIT
/* What the compat backend needs of the kernel, and what it cannot enforce. */

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/error.h"
#include "compat/calls.h"
#include "compat/libseccomp.h"
#include "compat/support.h"
#include "landlock/landlock.h"
#include "policy/options.h"
#include "policy/tmp.h"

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

static int refuse_block(void)
{
	return tb_compat_refuse("block", "keep those addresses out of reach with a firewall");
}

/* Landlock cannot tell a new file from an old one, but rpath and wpath allow both anyway. */
static int check_tmp(const struct threadbox_policy *policy)
{
	if (promises_all(policy, THREADBOX_PROMISE_RPATH | THREADBOX_PROMISE_WPATH))
		return 0;
	return tb_compat_refuse("tmp", "point TMPDIR at a new directory with a write rule");
}

/* tb_landlock_check() judges the rules on files. */
static int check_path_rule(const struct threadbox_policy *policy, const struct tb_path_rule *rule)
{
	if (tb_is_tmp_rule(rule))
		return check_tmp(policy);
	if (rule->kind == THREADBOX_RULE_BLOCK)
		return refuse_block();
	if (rule->kind == THREADBOX_RULE_TAINT)
		return tb_compat_refuse("after-read", "use a pipeline of two runs");
	if (rule->access & (THREADBOX_ACCESS_CONNECT | THREADBOX_ACCESS_BIND))
		return tb_compat_refuse("rules on unix sockets", "promise unix");
	return 0;
}

static int check_address_rule(const struct threadbox_address_rule *rule)
{
	if (rule->kind == THREADBOX_RULE_BLOCK)
		return refuse_block();
	if (rule->family == AF_UNIX)
		return tb_compat_refuse("rules on unix sockets", "promise unix");
	if (rule->access != THREADBOX_ACCESS_CONNECT)
		return tb_compat_refuse("bind", "promise net");
	if (rule->family != AF_UNSPEC || rule->flags & THREADBOX_ADDRESS_ANY_PORT)
		return tb_compat_refuse("rules on hosts", "use *:PORT or promise net");
	if (tb_landlock_abi() < LANDLOCK_ABI_WITH_PORTS)
		return tb_compat_refuse("rules on ports before Linux 6.7", "promise net");
	return 0;
}

int tb_compat_check_policy(const struct threadbox_policy *policy)
{
	const struct tb_rules *rules = &policy->rules;
	int result = 0;

	if (policy->complain)
		return tb_compat_refuse("complain mode", "use on_violation=deny");
	/*
	 * With both promises every peer is allowed, so there is nothing to check. Where check_peers
	 * is only the default for a piece of work, compat does without it.
	 */
	if (policy->check_peers && tb_policy_names(policy, TB_CHECK_PEERS) &&
	    !promises_all(policy, THREADBOX_PROMISE_NET | THREADBOX_PROMISE_UNIX))
		return tb_compat_refuse("check_peers", "leave the option out");
	for (size_t i = 0; !result && i < rules->path_count; i++)
		if (check_path_rule(policy, &rules->paths[i]) < 0)
			result = tb_fail_at(policy->file, &rules->paths[i].source);
	for (size_t i = 0; !result && i < rules->address_count; i++)
		if (check_address_rule(&rules->addresses[i].match) < 0)
			result = tb_fail_at(policy->file, &rules->addresses[i].source);
	return result ?: tb_landlock_check(policy);
}
