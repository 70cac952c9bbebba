// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the commands of prctl(PR_THREADBOX)
 */

#include <linux/random.h>
#include <linux/signal.h>
#include <linux/uaccess.h>

#include "inbox.h"
#include "thread.h"

static int get_state(struct threadbox_state __user *user)
{
	struct threadbox_state state;

	tb_thread_describe(tb_thread(current), &state);
	return copy_to_user(user, &state, sizeof(state)) ? -EFAULT : 0;
}

/* A rule that would be passed over in its tier is an error. */
static bool fit_their_tiers(const struct tb_policy *policy, const struct tb_policy *baseline)
{
	const u8 taking = BIT(THREADBOX_RULE_HIDE) | BIT(THREADBOX_RULE_TAINT) |
			  BIT(THREADBOX_RULE_BLOCK);

	if (policy->kinds & BIT(THREADBOX_RULE_QUIET) || policy->paths.names)
		return false;
	return !baseline || !(baseline->kinds & taking);
}

static struct tb_layer *layer_from(struct threadbox_enter __user *user, enum tb_layer_kind kind)
{
	struct tb_policy *policy, *baseline = NULL;
	/* Never 0: a seccomp filter can fake the call's result, but cannot write this. */
	u64 token = kind == TB_LAYER_SCOPE ? get_random_u64() | 1 : 1;
	struct threadbox_enter args;
	struct tb_layer *layer;

	if (copy_from_user(&args, user, sizeof(args)) || put_user(token, &user->token))
		return ERR_PTR(-EFAULT);
	policy = tb_policy_from_fd(args.policy_fd, args.policy_id);
	if (IS_ERR(policy))
		return ERR_CAST(policy);
	if (args.baseline_fd != -1 || args.baseline_id)
		baseline = tb_policy_from_fd(args.baseline_fd, args.baseline_id);
	if (IS_ERR(baseline)) {
		tb_policy_put(policy);
		return ERR_CAST(baseline);
	}
	if (!fit_their_tiers(policy, baseline)) {
		tb_policy_put(policy);
		tb_policy_put(baseline);
		return ERR_PTR(-EINVAL);
	}
	layer = tb_layer_create(&tb_thread(current)->room, kind, policy, baseline);
	if (!layer)
		return ERR_PTR(-ENOMEM);
	layer->token = token;
	return layer;
}

static int enter(struct threadbox_enter __user *user, enum tb_layer_kind kind,
		 int (*add)(struct tb_layer *layer))
{
	struct tb_layer *layer = layer_from(user, kind);
	int err;

	if (IS_ERR(layer))
		return PTR_ERR(layer);
	err = add(layer);
	tb_layer_put(layer);
	return err;
}

static int enter_step(struct threadbox_step __user *user)
{
	struct tb_layer *layer;
	u32 flags, signal;
	s64 began;
	int err;

	if (get_user(began, &user->began) || get_user(flags, &user->flags) ||
	    get_user(signal, &user->signal))
		return -EFAULT;
	if (flags & ~THREADBOX_STEP_TELL || !valid_signal(signal))
		return -EINVAL;
	layer = layer_from(&user->scope, TB_LAYER_SCOPE);
	if (IS_ERR(layer))
		return PTR_ERR(layer);
	layer->is_step = true;
	layer->tells = flags & THREADBOX_STEP_TELL;
	layer->signal = signal;
	layer->since = began ?: layer->since;
	err = put_user(layer->since, &user->began) ?: tb_thread_enter_scope(layer);
	tb_layer_put(layer);
	return err;
}

static int start_run(struct threadbox_run __user *user)
{
	struct tb_events *events;
	struct tb_layer *layer;
	int fd, err;
	u32 flags;

	if (get_user(fd, &user->events_fd) || get_user(flags, &user->flags))
		return -EFAULT;
	if (flags & ~(THREADBOX_RUN_LEARN | THREADBOX_RUN_VERBOSE | THREADBOX_RUN_OBSERVED))
		return -EINVAL;
	layer = layer_from(&user->ceiling, TB_LAYER_CEILING);
	if (IS_ERR(layer))
		return PTR_ERR(layer);
	events = tb_events_claim(fd, flags, &layer->lost);
	err = PTR_ERR_OR_ZERO(events);
	if (!err) {
		layer->events = events;
		err = tb_thread_start_run(layer);
	}
	tb_layer_put(layer);
	return err;
}

static int check_policy(const struct threadbox_enter __user *user)
{
	struct threadbox_enter args;
	struct tb_policy *policy;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	policy = tb_policy_from_fd(args.policy_fd, args.policy_id);
	if (IS_ERR(policy))
		return PTR_ERR(policy);
	tb_policy_put(policy);
	return 0;
}

static int leave_scope(const u64 __user *user)
{
	u64 token;

	return get_user(token, user) ? -EFAULT : tb_thread_leave_scope(token);
}

static int hook_task_prctl(int option, unsigned long command, unsigned long arg,
			   unsigned long arg4, unsigned long arg5)
{
	void __user *user = (void __user *)arg;

	/* This error alone leaves the option to the rest of the kernel. */
	if (option != PR_THREADBOX)
		return -ENOSYS;
	if (arg4 || arg5)
		return -EINVAL;
	switch (command) {
	case THREADBOX_GET_ABI:
		return arg ? -EINVAL : THREADBOX_ABI_VERSION;
	case THREADBOX_GET_STATE:
		return get_state(user);
	case THREADBOX_CHECK_POLICY:
		return check_policy(user);
	case THREADBOX_DECLARE:
		return enter(user, TB_LAYER_THREAD, tb_thread_declare);
	case THREADBOX_ENTER_SCOPE:
		return enter(user, TB_LAYER_SCOPE, tb_thread_enter_scope);
	case THREADBOX_ENTER_STEP:
		return enter_step(user);
	case THREADBOX_LEAVE_SCOPE:
		return leave_scope(user);
	case THREADBOX_TAKE_RECORD:
		return tb_inbox_take(user);
	case THREADBOX_RESTRICT_PROCESS:
		return enter(user, TB_LAYER_CEILING, tb_process_restrict);
	case THREADBOX_START_RUN:
		return start_run(user);
	case THREADBOX_SET_COLLECTING:
		if (arg > 1)
			return -EINVAL;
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
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
