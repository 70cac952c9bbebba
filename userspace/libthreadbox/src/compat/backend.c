// SPDX-License-Identifier: MIT
/* The compat backend: seccomp and Landlock, for kernels without the module. */

#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/error.h"
#include "common/lock.h"
#include "compat/calls.h"
#include "compat/compat.h"
#include "compat/filter.h"
#include "compat/ruleset.h"
#include "compat/support.h"

#define LANDLOCK_ABI_WITH_TRUNCATE 3
/* A thread that is ending gets this many pauses of a millisecond in which to go. */
#define EXIT_PAUSES 2000

/* These are the capabilities that the module lets a confined root keep, except for chroot. */
#define ORDINARY_CAPS \
	(1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH | 1U << CAP_FOWNER | \
	 1U << CAP_FSETID | 1U << CAP_KILL | 1U << CAP_SETGID | 1U << CAP_SETUID | \
	 1U << CAP_SETPCAP | 1U << CAP_NET_BIND_SERVICE | 1U << CAP_IPC_LOCK | \
	 1U << CAP_IPC_OWNER | 1U << CAP_SYS_NICE | 1U << CAP_LEASE)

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

		hash = mix(mix(mix(hash, rule->kind), rule->device), rule->inode);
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

/* Capabilities belong to a thread, and no_new_privs keeps exec from bringing them back. */
static int drop_administrative_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];

	if (syscall(SYS_capget, &header, sets) < 0)
		return -1;
	if (!(sets[0].permitted & ~ORDINARY_CAPS) && !sets[1].permitted)
		return 0;
	sets[0].effective &= ORDINARY_CAPS;
	sets[0].permitted &= ORDINARY_CAPS;
	sets[0].inheritable &= ORDINARY_CAPS;
	sets[1] = (struct __user_cap_data_struct) { 0 };
	return syscall(SYS_capset, &header, sets);
}

static int restrict_self(int ruleset, const struct sock_fprog *filter)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 &&
	    syscall(SYS_landlock_restrict_self, ruleset, 0) == 0 &&
	    drop_administrative_capabilities() == 0 &&
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter) == 0)
		return 0;
	if (errno == E2BIG)
		return tb_fail(EOVERFLOW, "the compat backend stacks at most 16 different "
			       "sandboxes on a thread: use a fresh thread");
	return tb_fail(errno == EPERM ? EACCES : errno, "the kernel refused the sandbox: %s",
		       tb_describe(errno));
}

/* The caller holds the lock. Whatever is likely to fail is done before the thread is changed. */
static int confine(const struct threadbox_policy *policy, const struct threadbox_state *before,
		   enum tb_extent extent)
{
	const struct sock_fprog *filter;
	struct tb_filter_key key;
	int ruleset, result;

	if (!exec_key && getrandom(&exec_key, sizeof(exec_key), 0) != sizeof(exec_key))
		return tb_fail(errno, "cannot get a random number: %s", tb_describe(errno));
	key = key_for(policy, before, extent);
	filter = tb_filter_for(&key);
	if (!filter)
		return -1;
	ruleset = tb_landlock_ruleset(policy, key.allowed & TB_CALLS_LANDLOCK_SIGNALS);
	if (ruleset < 0)
		return -1;
	result = restrict_self(ruleset, filter);
	tb_close(ruleset);
	return result;
}

static bool is_only_thread(void)
{
	struct stat tasks;

	/* This call changes nothing, and succeeds only if the process has no other thread. */
	if (unshare(CLONE_THREAD) == 0)
		return true;
	/*
	 * Containers often forbid unshare(). This directory has two links, plus one for each
	 * thread.
	 */
	return errno != EINVAL && stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

/*
 * A thread is still listed for a moment after it has been joined, and nothing tells it from one
 * that will go on running. So the others get some time to go.
 */
static bool becomes_only_thread(void)
{
	const struct timespec pause = { .tv_nsec = 1000 * 1000 };

	for (int pauses = 0; !is_only_thread(); pauses++) {
		if (pauses == EXIT_PAUSES)
			return false;
		nanosleep(&pause, NULL);
	}
	return true;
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
	if (!tb_compat_has_filter(identity_of(policy, ceiling))) {
		if (extent == TB_PROCESS && !becomes_only_thread())
			return tb_compat_refuse("a ceiling over threads that are running",
						"restrict the process before it starts any");
		tb_lock();
		result = confine(policy, &before, extent);
		tb_unlock();
	}
	if (result == 0 && *policy->name)
		tb_compat_set_name(policy->name);
	return result;
}

static int compile(struct threadbox_policy *policy)
{
	/* Nothing is kept in the kernel, so a policy that has passed once needs no more work. */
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
	.enter_worker = enter_worker,
	.get_state = tb_compat_get_state,
	.start_run = start_run,
	.exec = exec_with_key,
};
