// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the commands of prctl(PR_THREADBOX)
 */

#include <linux/uaccess.h>

#include "thread.h"

static int get_state(struct threadbox_state __user *user)
{
	struct threadbox_state state;

	tb_thread_describe(tb_thread(current), &state);
	return copy_to_user(user, &state, sizeof(state)) ? -EFAULT : 0;
}

static int enter(unsigned long command, struct threadbox_enter __user *user)
{
	struct tb_policy *policy, *baseline = NULL;
	struct threadbox_enter args;
	int err;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	policy = tb_policy_from_fd(args.policy_fd, args.policy_id);
	if (IS_ERR(policy))
		return PTR_ERR(policy);
	if (args.baseline_fd != -1)
		baseline = tb_policy_from_fd(args.baseline_fd, args.baseline_id);
	if (IS_ERR(baseline)) {
		tb_policy_put(policy);
		return PTR_ERR(baseline);
	}
	err = command == THREADBOX_DECLARE ? tb_thread_declare(policy, baseline) : 0;
	tb_policy_put(baseline);
	tb_policy_put(policy);
	return err;
}

static int hook_task_prctl(int option, unsigned long command, unsigned long arg,
			   unsigned long arg4, unsigned long arg5)
{
	/* This error alone leaves the option to the rest of the kernel. */
	if (option != PR_THREADBOX)
		return -ENOSYS;
	if (arg4 || arg5)
		return -EINVAL;
	switch (command) {
	case THREADBOX_GET_ABI:
		return THREADBOX_ABI_VERSION;
	case THREADBOX_GET_STATE:
		return get_state((void __user *)arg);
	case THREADBOX_DECLARE:
	case THREADBOX_CHECK_POLICY:
		return enter(command, (void __user *)arg);
	case THREADBOX_SET_COLLECTING:
		tb_thread(current)->collecting = arg ? THREADBOX_WHEN_COLLECTING : 0;
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(task_prctl, hook_task_prctl),
};

void __init tb_add_prctl_hooks(void)
{
	security_add_hooks(hooks, ARRAY_SIZE(hooks), &tb_lsmid);
}
