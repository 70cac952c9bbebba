// SPDX-License-Identifier: MIT
/* Sharing the work of a sandbox between Landlock, a filter and the supervisor. */

#include <string.h>
#include <unistd.h>

#include "address/match.h"
#include "common/arrays.h"
#include "compat/calls.h"
#include "compat/plan.h"
#include "compat/support.h"
#include "landlock/landlock.h"

#define LANDLOCK_ABI_WITH_TRUNCATE 3
#define DNS_PORT 53
#define RPATH THREADBOX_PROMISE_RPATH
#define WPATH THREADBOX_PROMISE_WPATH
#define NET THREADBOX_PROMISE_NET
#define UNIX THREADBOX_PROMISE_UNIX
#define PROC THREADBOX_PROMISE_PROC
#define FILE_DUTIES (TB_DUTY_READS | TB_DUTY_WRITES | TB_DUTY_ENTRIES)

static bool changes_any_file(const struct threadbox_policy *policy)
{
	return policy->promises & WPATH && !tb_policy_hides(policy);
}

/* Landlock would refuse to open a new or emptied file for both reading and writing. */
static bool writes_unread(const struct threadbox_policy *policy)
{
	return (policy->promises & (RPATH | WPATH)) == WPATH;
}

/* Landlock's rules on ports allow no UDP, which a policy with this port must want. */
static bool names_dns_port(const struct threadbox_policy *policy)
{
	for (size_t i = 0; i < policy->rules.address_count; i++)
		if (tb_covers_port(&policy->rules.addresses[i].match, DNS_PORT))
			return true;
	return false;
}

/* These are the duties with which the policy's refusals of opens can be named. */
static uint32_t duties_on_opens(const struct threadbox_policy *policy)
{
	uint32_t unlimited = tb_policy_hides(policy) ? 0 : policy->promises;

	return ((unlimited & RPATH) ? 0 : TB_DUTY_READS) |
	       ((unlimited & WPATH) ? 0 : TB_DUTY_WRITES);
}

static uint32_t duties_for(const struct threadbox_policy *policy, enum tb_extent extent,
			   bool explains)
{
	/*
	 * A library's supervisor ends with its process, which a new program or process may outlive.
	 */
	bool may_outlive = extent == TB_THREAD && policy->promises & PROC;
	uint32_t duties = TB_DUTY_VIOLATIONS;

	if (policy->complain)
		return duties | FILE_DUTIES | TB_DUTY_WATCH;
	if (!changes_any_file(policy))
		duties |= TB_DUTY_METADATA;
	if (tb_needs_supervised_sockets(policy) ||
	    (explains && tb_policy_has_socket_rules(policy)) ||
	    (!may_outlive && names_dns_port(policy)))
		duties |= TB_DUTY_SOCKETS;
	if (tb_needs_supervised_tmp(policy))
		duties |= FILE_DUTIES;
	/* A hide rule can do without, and then holds only for what it matches at the start. */
	if (tb_needs_supervised_names(policy) || (policy->guarding_kinds && !may_outlive))
		duties |= TB_DUTY_NAMES;
	/* A signal can make a supervised call fail, so a plain run keeps the kernel's access(). */
	if (extent == TB_NEXT_PROGRAM && policy->command_option_count && !changes_any_file(policy))
		duties |= TB_DUTY_ACCESS;
	if (explains)
		duties |= duties_on_opens(policy) | TB_DUTY_ENTRIES;
	/*
	 * A first thread is left out too, since it takes the signals and a daemon closes every
	 * file.
	 */
	if (extent == TB_THREAD && (may_outlive || gettid() == getpid()))
		return duties;
	if (extent == TB_THREAD)
		duties |= duties_on_opens(policy);
	/* The resolver's files get replaced, which Landlock's rules do not follow. */
	if ((policy->promises & NET || duties & TB_DUTY_SOCKETS) && !(policy->promises & RPATH))
		duties |= TB_DUTY_READS;
	if (writes_unread(policy))
		duties |= TB_DUTY_WRITES;
	return duties;
}

uint32_t tb_choose_duties(const struct tb_supervision *plan, uint32_t run_flags)
{
	const struct threadbox_policy *first = plan->policies[0];
	uint32_t duties = (run_flags & THREADBOX_RUN_LEARN) ? TB_DUTY_LEARN : 0;

	if (run_flags & THREADBOX_RUN_OBSERVED)
		duties |= TB_DUTY_OBSERVE | TB_DUTY_METADATA | TB_DUTY_SOCKETS | FILE_DUTIES;
	for (size_t i = 0; i < plan->count; i++)
		duties |= duties_for(plan->policies[i], plan->extent, run_flags & TB_RUN_EXPLAIN);
	/*
	 * Such a thread often becomes another program, whose violations only a filter can kill for.
	 */
	if (plan->extent == TB_THREAD && first->promises & PROC && gettid() == getpid() &&
	    !(duties & (TB_DUTY_SOCKETS | TB_DUTY_NAMES | FILE_DUTIES)))
		return (tb_policy_reach(first) & WPATH) ? duties & TB_DUTY_METADATA : 0;
	return duties;
}

uint32_t tb_duties_to_name_entries(const struct tb_supervision *plan)
{
	uint32_t duties = 0;

	for (size_t i = 0; i < plan->count; i++) {
		const struct threadbox_policy *policy = plan->policies[i];

		if (policy->is_for_work && !(policy->promises & PROC) && !changes_any_file(policy))
			duties = TB_DUTY_ENTRIES;
	}
	return duties;
}

static uint64_t mix_bytes(uint64_t hash, const void *bytes, size_t size)
{
	for (const unsigned char *next = bytes; size--; next++)
		hash = tb_mix(hash, *next);
	return hash;
}

static uint64_t mix_paths(uint64_t hash, const struct tb_rules *rules)
{
	for (size_t i = 0; i < rules->path_count; i++) {
		const struct tb_path_rule *rule = &rules->paths[i];

		hash = tb_mix(hash, (uint64_t)rule->access << 32 | rule->kind);
		hash = tb_mix(tb_mix(hash, rule->device), rule->inode);
		hash = mix_bytes(hash, rule->pattern, rule->pattern ? strlen(rule->pattern) : 0);
	}
	return hash;
}

uint64_t tb_identity_of(const struct threadbox_policy *policy, bool ceiling)
{
	bool denies = policy->deny || policy->is_spared;
	uint64_t hash =
		tb_mix(policy->promises, denies << 8 | policy->baseline << 9 | ceiling << 10 |
						 1 << 11 | policy->complain << 12);

	hash = mix_paths(mix_paths(hash, &policy->rules), &policy->names);
	for (size_t i = 0; i < policy->rules.address_count; i++)
		hash = mix_bytes(hash, &policy->rules.addresses[i].match,
				 sizeof(struct threadbox_address_rule));
	return hash;
}

/* A filter for several layers allows what each of them does, so each bit stands by itself. */
static uint32_t allowed_by(const struct threadbox_policy *policy)
{
	uint32_t reach = tb_policy_reach(policy);

	return policy->promises | ((reach & NET) ? TB_CALLS_INET : 0) |
	       ((reach & (NET | UNIX)) ? TB_CALLS_SOCKETS : 0) |
	       (changes_any_file(policy) ? TB_CALLS_METADATA : 0) |
	       (policy->promises & PROC || tb_landlock_scopes_signals() ? TB_CALLS_SIGNALS : 0) |
	       (tb_policy_has_execute_rule(policy) ? 0 : TB_CALLS_ANY_PROGRAM) |
	       (tb_needs_supervised_tmp(policy) ? 0 : TB_CALLS_OWN_LANDLOCK);
}

struct tb_filter_key tb_key_for(const struct tb_supervision *plan, struct threadbox_state before)
{
	bool ceiling = plan->extent != TB_THREAD, judges = plan->duties & TB_DUTY_SOCKETS;
	struct tb_filter_key key = {
		.identity = tb_identity_of(plan->policies[plan->count - 1], ceiling),
		.allowed = UINT32_MAX,
		.duties = plan->duties,
		.mode = THREADBOX_MODE_COMPLAIN,
		.supervision = (plan->duties & ~(TB_DUTY_RENAMES | TB_DUTY_OBSERVE)) |
			       (tb_compat_supervision() & ~TB_ONLY_COMPLAINS),
	};

	for (size_t i = 0; i < plan->count; i++) {
		const struct threadbox_policy *policy = plan->policies[i];

		tb_compat_add_layer(&before, policy, ceiling);
		if (policy->complain)
			continue;
		key.allowed &= allowed_by(policy);
		key.has_ports |= policy->rules.address_count && !judges;
		if (tb_policy_mode(policy) < key.mode)
			key.mode = tb_policy_mode(policy);
	}
	for (size_t i = 0; plan->duties & TB_DUTY_WRITES && i < plan->count; i++)
		if (writes_unread(plan->policies[i]))
			key.allowed &= ~TB_CALLS_OWN_LANDLOCK;
	if (plan->duties & TB_DUTY_OBSERVE)
		key.allowed &= ~TB_CALLS_METADATA;
	if (plan->duties & TB_DUTY_NAMES)
		key.allowed &= ~TB_CALLS_OWN_LANDLOCK;
	if (judges)
		key.allowed = (key.allowed | TB_CALLS_JUDGED) & ~TB_CALLS_OWN_LANDLOCK;
	key.allowed |=
		(tb_landlock_abi() >= LANDLOCK_ABI_WITH_TRUNCATE ? TB_CALLS_LANDLOCK_TRUNCATES
								 : 0) |
		(plan->duties ? 0 : TB_CALLS_UNSUPERVISED) |
		(ceiling && !plan->duties ? TB_CALLS_SUPERVISING : 0);
	/* What an outer supervisor sends for this thread would escape its ruleset. */
	if (tb_landlock_limits_unix() && !(key.supervision & TB_DUTY_SOCKETS))
		key.allowed |= TB_CALLS_LANDLOCK_UNIX;
	if (before.mode == THREADBOX_MODE_COMPLAIN)
		key.supervision |= TB_ONLY_COMPLAINS;
	tb_compat_answers(&before, key.answers);
	return key;
}
