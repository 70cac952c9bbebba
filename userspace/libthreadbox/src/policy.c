// SPDX-License-Identifier: MIT
/* Making, checking and compiling a policy. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "backend.h"
#include "baseline.h"
#include "compat.h"
#include "error.h"
#include "lock.h"
#include "paths.h"
#include "policy.h"
#include "promises.h"

struct threadbox_policy *threadbox_policy_new(const char *promises, const char *name)
{
	struct threadbox_policy *policy = calloc(1, sizeof(*policy));

	if (!policy) {
		tb_fail_no_memory();
		return NULL;
	}
	policy->baseline = true;
	if (tb_parse_promises(promises, &policy->promises) < 0 ||
	    (name && threadbox_policy_set(policy, "name", name) < 0)) {
		threadbox_policy_free(policy);
		return NULL;
	}
	return policy;
}

static int fail_no_policy(void)
{
	return tb_fail(EINVAL, "the policy is NULL: check what made it for errors");
}

struct threadbox_policy *threadbox_policy_copy(const struct threadbox_policy *policy)
{
	struct threadbox_policy *copy;

	if (!policy) {
		fail_no_policy();
		return NULL;
	}
	copy = threadbox_policy_new("", policy->name);
	if (!copy)
		return NULL;
	copy->promises = policy->promises;
	copy->deny = policy->deny;
	copy->complain = policy->complain;
	copy->inherit = policy->inherit;
	copy->baseline = policy->baseline;
	copy->file = policy->file ? strdup(policy->file) : NULL;
	if ((policy->file && !copy->file) || tb_rules_add_all(&copy->rules, &policy->rules) < 0) {
		threadbox_policy_free(copy);
		tb_fail_no_memory();
		return NULL;
	}
	return copy;
}

void threadbox_policy_free(struct threadbox_policy *policy)
{
	if (!policy)
		return;
	tb_handle_close(&policy->handle);
	tb_rules_truncate(&policy->rules, 0, 0);
	free(policy->file);
	free(policy);
}

const char *threadbox_policy_name(const struct threadbox_policy *policy)
{
	return policy ? policy->name : "";
}

uint32_t tb_policy_mode(const struct threadbox_policy *policy)
{
	if (policy->complain)
		return THREADBOX_MODE_COMPLAIN;
	return policy->deny ? THREADBOX_MODE_DENY : THREADBOX_MODE_KILL;
}

struct threadbox_enter tb_policy_reference(const struct threadbox_policy *policy)
{
	struct threadbox_enter reference = {
		.policy_id = policy->handle.id,
		.policy_fd = policy->handle.fd,
		.baseline_fd = -1,
	};

	if (policy->baseline) {
		reference.baseline_id = tb_baseline_handle.id;
		reference.baseline_fd = tb_baseline_handle.fd;
	}
	return reference;
}

static bool inherits(const struct threadbox_policy *policy)
{
	/* A fork would shed an execute rule. */
	for (size_t i = 0; i < policy->rules.path_count; i++)
		if (policy->rules.paths[i].access & THREADBOX_ACCESS_EXECUTE)
			return true;
	return policy->inherit;
}

int tb_fail_at(const char *file, const struct tb_source *source)
{
	tb_fail_within("%s \"%s\"", source->option, source->value);
	return file && source->line ? tb_fail_within("%s:%u", file, source->line) : -1;
}

/* @promise is the one of which the rule is the narrow form. */
static int check_rule(const struct threadbox_policy *policy, uint32_t promise,
		      const struct tb_source *source)
{
	char name[TB_PROMISES_SIZE];

	if (!(policy->promises & promise))
		return 0;
	tb_fail(EINVAL, "the %s promise allows this everywhere, so the rule would limit nothing: "
		"drop the promise, or the rule", tb_format_promises(promise, name));
	return tb_fail_at(policy->file, source);
}

static uint32_t promise_narrowed_by(const struct tb_path_rule *rule)
{
	if (rule->kind == THREADBOX_RULE_READ)
		return THREADBOX_PROMISE_RPATH;
	if (rule->kind == THREADBOX_RULE_WRITE)
		return THREADBOX_PROMISE_WPATH;
	if (rule->access & (THREADBOX_ACCESS_CONNECT | THREADBOX_ACCESS_BIND))
		return THREADBOX_PROMISE_UNIX;
	return 0;
}

int tb_policy_check(const struct threadbox_policy *policy)
{
	for (size_t i = 0; i < policy->rules.path_count; i++) {
		const struct tb_path_rule *rule = &policy->rules.paths[i];

		if (check_rule(policy, promise_narrowed_by(rule), &rule->source) < 0)
			return -1;
		if ((rule->access & THREADBOX_ACCESS_EXECUTE) &&
		    !(policy->promises & THREADBOX_PROMISE_PROC)) {
			tb_fail(EINVAL, "nothing can be run without the proc promise: add it");
			return tb_fail_at(policy->file, &rule->source);
		}
	}
	for (size_t i = 0; i < policy->rules.address_count; i++) {
		const struct tb_address_rule *rule = &policy->rules.addresses[i];
		bool local = rule->match.family == AF_UNIX;

		if (check_rule(policy, local ? THREADBOX_PROMISE_UNIX : THREADBOX_PROMISE_NET,
			       &rule->source) < 0)
			return -1;
	}
	return 0;
}

static int check_objects(const struct threadbox_policy *policy)
{
	for (size_t i = 0; i < policy->rules.path_count; i++)
		if (tb_check_object(&policy->rules.paths[i]) < 0)
			return tb_fail_at(policy->file, &policy->rules.paths[i].source);
	return 0;
}

static int explain_rule(const struct threadbox_policy *policy, const struct tb_path_rule *rule)
{
	int error = errno;

	if (error == ENOMEM)
		return -1;
	if (error == EEXIST)
		tb_fail(EINVAL, "hide and another rule both name %.400s: drop one", rule->path);
	else if (tb_check_object(rule) == 0)
		tb_fail(EINVAL, "the kernel cannot put a rule there: %s: name another path",
			tb_describe(error));
	return tb_fail_at(policy->file, &rule->source);
}

static int compile(struct threadbox_policy *policy)
{
	struct threadbox_policy_attr attr = {
		.promises = policy->promises,
		.mode = tb_policy_mode(policy),
		.flags = inherits(policy) ? THREADBOX_POLICY_INHERIT : 0,
	};
	struct tb_handle handle = { 0 };

	if (tb_policy_check(policy) < 0)
		return -1;
	memcpy(attr.name, policy->name, sizeof(attr.name));
	if (tb_handle_compile(&handle, &attr, &policy->rules) < 0)
		return attr.failed_rule < 0 ? -1 :
			explain_rule(policy, &policy->rules.paths[attr.failed_rule]);
	/* Once the kernel holds the objects, and before any thread can enter the policy. */
	if (check_objects(policy) < 0) {
		tb_handle_close(&handle);
		return -1;
	}
	policy->handle.fd = handle.fd;
	policy->handle.id = handle.id;
	policy->compiled = true;
	return 0;
}

static int compile_for_compat(struct threadbox_policy *policy)
{
	if (tb_policy_check(policy) < 0 || tb_compat_check_policy(policy) < 0)
		return -1;
	policy->compiled = true;
	policy->compat = true;
	return 0;
}

int threadbox_policy_compile(struct threadbox_policy *policy)
{
	enum tb_backend backend;
	int result;

	if (!policy)
		return fail_no_policy();
	if (policy->compat)
		return 0;
	backend = tb_backend();
	if (backend != TB_LSM)
		return backend == TB_COMPAT ? compile_for_compat(policy) : -1;
	tb_lock();
	result = tb_handle_is_open(&policy->handle) ? 0 : compile(policy);
	if (result == 0 && policy->baseline)
		result = tb_baseline_compile();
	tb_unlock();
	return result;
}
