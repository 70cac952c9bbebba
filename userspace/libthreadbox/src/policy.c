// SPDX-License-Identifier: MIT
/* Describing and compiling a policy. */

#include <errno.h>
#include <stdlib.h>

#include "error.h"
#include "lock.h"
#include "policy.h"
#include "promises.h"
#include "text.h"

struct threadbox_policy *threadbox_policy_new(const char *promises, const char *name)
{
	struct threadbox_policy *policy = calloc(1, sizeof(*policy));

	if (!policy) {
		tb_fail_no_memory();
		return NULL;
	}
	if (tb_parse_promises(promises, &policy->promises) < 0 ||
	    (name && threadbox_policy_set(policy, "name", name) < 0)) {
		threadbox_policy_free(policy);
		return NULL;
	}
	return policy;
}

void threadbox_policy_free(struct threadbox_policy *policy)
{
	if (!policy)
		return;
	tb_handle_close(&policy->handle);
	free(policy);
}

static int set_flag(bool *flag, const char *option, const char *value)
{
	bool yes = tb_is(value, "true") || tb_is(value, "yes");

	if (!yes && !tb_is(value, "false") && !tb_is(value, "no"))
		return tb_fail(EINVAL, "%s is \"%s\": use true or false", option, value);
	*flag = yes;
	return 0;
}

static int set_option(struct threadbox_policy *policy, const char *option, const char *value)
{
	if (tb_is(option, "promises"))
		return tb_parse_promises(value, &policy->promises);
	if (tb_is(option, "name")) {
		if (tb_check_name(value) < 0)
			return -1;
		memcpy(policy->name, value, strlen(value) + 1);
		return 0;
	}
	if (tb_is(option, "on_violation")) {
		if (!tb_is(value, "kill") && !tb_is(value, "deny"))
			return tb_fail(EINVAL, "on_violation is \"%s\": use kill or deny", value);
		policy->deny = tb_is(value, "deny");
		return 0;
	}
	if (tb_is(option, "complain"))
		return set_flag(&policy->complain, option, value);
	return tb_fail(EINVAL, "unknown option \"%s\": the options are promises, name, "
		       "on_violation and complain", option);
}

int threadbox_policy_set(struct threadbox_policy *policy, const char *option, const char *value)
{
	if (!policy || !option || !value)
		return tb_fail(EINVAL, "an option needs a policy, a name and a value");
	if (policy->compiled)
		return tb_fail(EINVAL, "the policy is compiled already: make a new one to change %s",
			       option);
	return set_option(policy, option, value);
}

uint32_t tb_policy_mode(const struct threadbox_policy *policy)
{
	if (policy->complain)
		return THREADBOX_MODE_COMPLAIN;
	return policy->deny ? THREADBOX_MODE_DENY : THREADBOX_MODE_KILL;
}

static int compile(struct threadbox_policy *policy)
{
	struct threadbox_policy_attr attr = {
		.promises = policy->promises,
		.mode = tb_policy_mode(policy),
	};

	memcpy(attr.name, policy->name, sizeof(attr.name));
	if (tb_handle_compile(&policy->handle, &attr) < 0)
		return -1;
	policy->compiled = true;
	return 0;
}

int threadbox_policy_compile(struct threadbox_policy *policy)
{
	int result;

	if (!policy)
		return tb_fail(EINVAL, "the policy is NULL: check what made it for errors");
	tb_lock();
	result = tb_handle_is_open(&policy->handle) ? 0 : compile(policy);
	tb_unlock();
	return result;
}
