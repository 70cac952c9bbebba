// SPDX-License-Identifier: MIT
/* The compat backend: seccomp and Landlock, for kernels without the module. */

#include <errno.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/error.h"
#include "common/lock.h"
#include "compat/calls.h"
#include "compat/compat.h"
#include "compat/filter.h"
#include "compat/support.h"
#include "landlock/ceiling.h"
#include "landlock/landlock.h"
#include "landlock/thread.h"

#define LANDLOCK_ABI_WITH_TRUNCATE 3

/*
 * This random key lets one execve() through the filter. The new program cannot learn it, because
 * exec replaces this memory.
 */
static uint64_t exec_key;

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

/*
 * Returns a hash that identifies a policy. Landlock stacks only 16 layers, so a pooled thread must
 * not add the same one twice.
 */
static uint64_t identity_of(const struct threadbox_policy *policy, bool ceiling)
{
	uint64_t hash = mix(policy->promises, policy->deny << 8 | policy->baseline << 9 |
					      ceiling << 10 | 1 << 11);

	for (size_t i = 0; i < policy->rules.path_count; i++) {
		const struct tb_path_rule *rule = &policy->rules.paths[i];

		hash = mix(hash, (uint64_t)rule->access << 32 | rule->kind);
		hash = mix(mix(hash, rule->device), rule->inode);
	}
	for (size_t i = 0; i < policy->rules.address_count; i++) {
		const struct threadbox_address_rule *rule = &policy->rules.addresses[i].match;

		hash = mix(hash, (uint64_t)rule->last_port << 16 | rule->port);
	}
	return hash;
}

static struct tb_filter_key key_for(const struct threadbox_policy *policy,
				    const struct threadbox_state *before,
				    enum tb_extent extent)
{
	bool ceiling = extent != TB_THREAD;
	bool truncates = tb_landlock_abi() >= LANDLOCK_ABI_WITH_TRUNCATE;
	bool signals = !(policy->promises & THREADBOX_PROMISE_PROC) && tb_landlock_scopes_signals();
	struct tb_filter_key key = {
		.identity = identity_of(policy, ceiling),
		/* Only a run gets the key, because confined code in this program could read it. */
		.exec_key = extent == TB_NEXT_PROGRAM ? exec_key : 0,
		.allowed = policy->promises | (policy->rules.address_count ? TB_CALLS_PORTS : 0) |
			   (truncates ? TB_CALLS_LANDLOCK_TRUNCATES : 0) |
			   (signals ? TB_CALLS_LANDLOCK_SIGNALS : 0),
		.deny = policy->deny,
		.pid = getpid(),
	};

	tb_compat_answers(policy, before, ceiling, key.answers);
	return key;
}

/* Stores a copy of the filter, which the caller frees, so that it is applied without the lock. */
static int copy_filter(const struct threadbox_policy *policy, const struct threadbox_state *before,
		       enum tb_extent extent, struct sock_fprog *copy)
{
	const struct sock_fprog *filter;
	struct tb_filter_key key;

	if (!exec_key && getrandom(&exec_key, sizeof(exec_key), 0) != sizeof(exec_key))
		return tb_fail(errno, "cannot get a random number: %s", tb_describe(errno));
	key = key_for(policy, before, extent);
	filter = tb_filter_for(&key);
	if (!filter)
		return -1;
	*copy = (struct sock_fprog) { filter->len, calloc(filter->len, sizeof(*filter->filter)) };
	if (!copy->filter)
		return tb_fail_no_memory();
	memcpy(copy->filter, filter->filter, filter->len * sizeof(*filter->filter));
	return 0;
}

static int restrict_self(int ruleset, const struct sock_fprog *filter)
{
	if (tb_restrict_thread(ruleset) < 0 ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter) < 0)
		return tb_fail_to_restrict();
	return 0;
}

/* Whatever is likely to fail is done before the thread is changed. */
static int confine(const struct threadbox_policy *policy, const struct threadbox_state *before,
		   enum tb_extent extent)
{
	unsigned int flags = extent == TB_THREAD ? TB_RULESET_KEEP : 0;
	struct sock_fprog filter = { 0 };
	int ruleset, result;

	tb_lock();
	result = copy_filter(policy, before, extent, &filter);
	tb_unlock();
	ruleset = result < 0 ? -1 : tb_ruleset_take(policy, before, flags);
	if (ruleset >= 0) {
		/* A ceiling covers the library's own threads too, so they must be told before this. */
		result = extent == TB_PROCESS ? tb_ceiling_apply(ruleset, &filter) :
						restrict_self(ruleset, &filter);
		tb_ruleset_put(ruleset);
	}
	free(filter.filter);
	return ruleset < 0 ? -1 : result;
}

static int apply(const struct threadbox_policy *policy, enum tb_extent extent, bool intersects)
{
	struct threadbox_state before = {
		.usable = THREADBOX_PROMISE_ALL,
		.declared = THREADBOX_PROMISE_ALL,
		.mode = THREADBOX_MODE_DENY,
	};
	bool ceiling = extent != TB_THREAD;
	int result = 0;

	tb_compat_get_state(&before);
	if (extent == TB_PROCESS ? before.layers :
				   !ceiling && !intersects && policy->promises & ~before.declared)
		return tb_fail_not_narrower(policy, &before, extent);
	if (!tb_compat_has_filter(identity_of(policy, ceiling)))
		result = confine(policy, &before, extent);
	if (result == 0 && *policy->name)
		tb_compat_set_name(policy->name);
	return result;
}

static int compile(struct threadbox_policy *policy)
{
	/* A ruleset is made on entry, so a policy that has passed once needs no more work. */
	return policy->backend ? 0 : tb_compat_check_policy(policy);
}

static int enter(struct threadbox_policy *policy, enum tb_extent extent, uint64_t *token)
{
	(void)token;
	if (extent == TB_SCOPE)
		return tb_compat_refuse("scopes, which coroutines, generators and sandboxed "
					"functions called without the threading promise need too",
					"confine a fresh thread");
	return apply(policy, extent, false);
}

static int enter_worker(struct threadbox_policy *const *policies, size_t count,
			struct tb_clocks **clocks)
{
	(void)clocks;
	for (size_t i = 0; i < count; i++)
		if (apply(policies[i], TB_THREAD, true) < 0)
			return -1;
	return 0;
}

static int start_run(const struct threadbox_policy *policy, int events, uint32_t flags)
{
	(void)events;
	(void)flags;
	return apply(policy, TB_NEXT_PROGRAM, false);
}

/* The filter lets this one execve() through without proc, as it carries the key. */
static int exec_with_key(const char *path, char *const argv[])
{
	return syscall(SYS_execve, path, argv, environ, exec_key);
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
	.start_run = start_run,
	.exec = exec_with_key,
};
