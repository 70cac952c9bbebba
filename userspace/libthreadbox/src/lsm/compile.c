// SPDX-License-Identifier: MIT
/* Compiling policies, and the baseline, into the module. */

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "baseline/baseline.h"
#include "common/error.h"
#include "common/lock.h"
#include "lsm/compile.h"
#include "lsm/kernel.h"
#include "policy/hosts.h"
#include "policy/names.h"
#include "policy/paths.h"
#include "policy/tmp.h"

static struct tb_handle baseline_handle = { .is_replaced = true };
/* The value of tb_baseline_revision when baseline_handle was compiled. */
static atomic_ulong compiled_revision;

static int compile_baseline(void)
{
	struct threadbox_policy_attr attr = { .name = "baseline" };
	const struct tb_rules *rules;

	if (compiled_revision == tb_baseline_revision && tb_handle_is_open(&baseline_handle))
		return 0;
	tb_handle_close(&baseline_handle);
	rules = tb_baseline_rules();
	if (!rules)
		return -1;
	if (tb_handle_compile(&baseline_handle, &attr, rules) < 0)
		return attr.failed_rule < 0 ? -1
					    : tb_fail_within("the baseline's rule on %s",
							     rules->paths[attr.failed_rule].path);
	compiled_revision = tb_baseline_revision;
	return 0;
}

static int check_objects(const struct threadbox_policy *policy, const struct tb_rules *rules)
{
	for (size_t i = 0; i < rules->path_count; i++)
		if (!tb_is_idle(&rules->paths[i]) && tb_check_object(&rules->paths[i]) < 0)
			return tb_fail_at(policy->file, &rules->paths[i].source);
	return 0;
}

/* The module tells a sandbox's temporary files from the rest by their birth times. */
static int check_tmp(const struct threadbox_policy *policy)
{
	const uint32_t files = THREADBOX_PROMISE_RPATH | THREADBOX_PROMISE_WPATH;
	const char *directory = tb_policy_tmp(policy);
	struct statfs filesystem;
	struct statx status;

	if (!directory || (policy->promises & files) == files ||
	    statx(AT_FDCWD, directory, 0, STATX_BTIME, &status) < 0 ||
	    status.stx_mask & STATX_BTIME)
		return 0;
	/* An overlay's directory may come from another filesystem than its new files do. */
	if (statfs(directory, &filesystem) == 0 && filesystem.f_type == OVERLAYFS_SUPER_MAGIC)
		return 0;
	return tb_fail(EOPNOTSUPP, "tmp needs birth times, which the filesystem of %.400s does not "
		       "record: name a directory on another, or use a write rule", directory);
}

static int explain_rule(const struct threadbox_policy *policy, const struct tb_path_rule *rule)
{
	int error = errno;

	if (error == ENOMEM || error == EDQUOT)
		return -1;
	if (error == EEXIST)
		tb_fail(EINVAL, "hide and another rule both name %.400s: drop one", rule->path);
	else if (tb_check_object(rule) == 0)
		tb_fail(EINVAL, "the kernel cannot put a rule there: %s: name another path",
			tb_describe(error));
	return tb_fail_at(policy->file, &rule->source);
}

/* Adds the grants that keep the policy's name servers reachable. */
static int add_name_servers(struct tb_rules *rules, const struct threadbox_policy *policy)
{
	const struct tb_rules *servers = &policy->name_servers;

	for (size_t i = 0; i < servers->address_count; i++) {
		if (!tb_unblocks(policy, &servers->addresses[i]))
			continue;
		if (rules->address_count >= THREADBOX_RULES_MAX)
			return tb_fail(EINVAL, "a policy holds at most %d address rules, with one "
				       "for each name server: use fewer, wider ones",
				       THREADBOX_RULES_MAX);
		if (tb_rules_add_address(rules, &servers->addresses[i]) < 0)
			return -1;
	}
	return 0;
}

static int add_names(struct tb_rules *rules, const struct tb_rules *names)
{
	for (size_t i = 0; i < names->path_count; i++) {
		struct tb_path_rule rule = names->paths[i];

		rule.flags = THREADBOX_PATH_NAMES;
		if (!tb_is_idle(&names->paths[i]) && tb_rules_add_path(rules, &rule) < 0)
			return -1;
	}
	return 0;
}

/* Returns what the policy uses that the released module lacks, or NULL. */
static const char *newer_feature(const struct threadbox_policy *policy)
{
	if (policy->blocks)
		return "block";
	if (tb_policy_tmp(policy))
		return "tmp";
	for (size_t i = 0; i < policy->rules.address_count; i++)
		if (policy->rules.addresses[i].match.flags & THREADBOX_ADDRESS_PORT_RANGE)
			return "port ranges";
	return policy->check_peers ? "check_peers, which confine turns on" : NULL;
}

static int explain_refusal(const struct threadbox_policy *policy, const struct tb_path_rule *failed)
{
	const char *feature = errno == EINVAL ? newer_feature(policy) : NULL;
	/* The library has checked the pattern, so only the flag can be what is invalid. */
	bool lacks_names = errno == EINVAL && failed && failed->flags & THREADBOX_PATH_NAMES;

	if (lacks_names)
		feature = "hide and read on a pattern or a missing path";
	if (feature && tb_module_is_old())
		return tb_fail(EOPNOTSUPP, "this kernel's Threadbox module is too old for %s: boot "
			       "a kernel with a newer one", feature);
	return failed ? explain_rule(policy, failed) : -1;
}

static int compile_list(struct tb_handle *handle, struct threadbox_policy_attr *attr,
			const struct threadbox_policy *policy, const struct tb_rules *rules)
{
	if (tb_handle_compile(handle, attr, rules) == 0)
		return 0;
	return explain_refusal(policy,
			       attr->failed_rule < 0 ? NULL : &rules->paths[attr->failed_rule]);
}

/* Compiles the policy's rules, followed by those by name and those that they imply. */
static int compile_rules(struct tb_handle *handle, struct threadbox_policy_attr *attr,
			 const struct threadbox_policy *policy)
{
	struct tb_rules rules = { 0 };
	int result = -1, error;

	if (!policy->name_servers.address_count && !policy->names.path_count &&
	    !tb_policy_tmp(policy))
		return compile_list(handle, attr, policy, &policy->rules);
	if (tb_rules_add_all(&rules, &policy->rules) == 0 &&
	    add_name_servers(&rules, policy) == 0 && tb_add_second_tmp_rule(&rules) == 0 &&
	    add_names(&rules, &policy->names) == 0)
		result = compile_list(handle, attr, policy, &rules);
	error = errno;
	tb_rules_truncate(&rules, 0, 0);
	errno = error;
	return result;
}

static int compile_policy(struct threadbox_policy *policy)
{
	/* A child that started unconfined would not be bound by an execute rule. */
	bool inherits = policy->inherit || tb_policy_has_execute_rule(policy);
	struct threadbox_policy_attr attr = {
		.promises = policy->promises,
		.mode = tb_policy_mode(policy),
		.failed_rule = -1,
		.flags = (inherits ? THREADBOX_POLICY_INHERIT : 0) |
			 (policy->check_peers ? THREADBOX_POLICY_CHECK_PEERS : 0),
	};
	struct tb_handle *published = policy->compiled, handle = { 0 };

	if (published && tb_handle_is_open(published))
		return 0;
	if (published)
		tb_handle_close(published);
	if (check_tmp(policy) < 0)
		return -1;
	memcpy(attr.name, policy->name, sizeof(attr.name));
	if (compile_rules(&handle, &attr, policy) < 0)
		return -1;
	/* The objects are checked once the kernel holds them, and before any thread can enter. */
	if (check_objects(policy, &policy->rules) < 0 ||
	    check_objects(policy, &policy->names) < 0 ||
	    !(published = published ?: calloc(1, sizeof(*published)))) {
		tb_handle_close(&handle);
		return errno == ENOMEM ? tb_fail_no_memory() : -1;
	}
	published->fd = handle.fd;
	published->id = handle.id;
	policy->compiled = published;
	policy->id = attr.id;
	return 0;
}

int tb_lsm_compile(struct threadbox_policy *policy)
{
	int result;

	tb_lock();
	/* The baseline comes first, so that a failure leaves nothing in the policy to release. */
	result = policy->baseline ? compile_baseline() : 0;
	if (result == 0)
		result = compile_policy(policy);
	tb_unlock();
	return result;
}

void tb_lsm_release(struct threadbox_policy *policy)
{
	tb_handle_close(policy->compiled);
	free(policy->compiled);
}

struct threadbox_enter tb_lsm_reference(const struct threadbox_policy *policy)
{
	const struct tb_handle *handle = policy->compiled;
	struct threadbox_enter reference = {
		.policy_id = handle->id,
		.policy_fd = handle->fd,
		.baseline_fd = -1,
	};

	if (policy->baseline) {
		/*
		 * An outdated baseline is sent as id 0, which no policy has, so the kernel refuses
		 * it.
		 */
		reference.baseline_id =
			compiled_revision == tb_baseline_revision ? baseline_handle.id : 0;
		reference.baseline_fd = baseline_handle.fd;
	}
	return reference;
}
