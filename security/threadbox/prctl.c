// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the commands of prctl(PR_THREADBOX)
 */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/random.h>
#include <linux/signal.h>
#include <linux/uaccess.h>

#include "inbox.h"
#include "listing.h"
#include "log.h"
#include "sized.h"

#define RUN_FLAGS	(THREADBOX_RUN_LEARN | THREADBOX_RUN_VERBOSE | THREADBOX_RUN_OBSERVED | \
			 THREADBOX_RUN_FIELDS)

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

static struct tb_layer *layer_from(const struct threadbox_enter *args, __u64 __user *token_out,
				   enum tb_layer_kind kind)
{
	struct tb_policy *policy, *baseline = NULL;
	/* Never 0: a seccomp filter can fake the call's result, but cannot write this. */
	u64 token = kind == TB_LAYER_SCOPE ? get_random_u64() | 1 : 1;
	struct tb_layer *layer;

	if (put_user(token, token_out))
		return ERR_PTR(-EFAULT);
	policy = tb_policy_from_fd(args->policy_fd, args->policy_id);
	if (IS_ERR(policy))
		return ERR_CAST(policy);
	if (args->baseline_fd != -1 || args->baseline_id)
		baseline = tb_policy_from_fd(args->baseline_fd, args->baseline_id);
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
	struct threadbox_enter args __uninitialized;
	struct tb_layer *layer;
	int err;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	layer = layer_from(&args, &user->token, kind);
	if (IS_ERR(layer))
		return PTR_ERR(layer);
	err = add(layer);
	tb_layer_put(layer);
	return err;
}

static int enter_step(struct threadbox_step __user *user, size_t size)
{
	struct threadbox_step step;
	struct tb_layer *layer;
	int err = tb_copy_sized(&step, sizeof(step), offsetofend(typeof(step), signal), user, size);

	if (err)
		return err;
	if (step.flags & ~THREADBOX_STEP_TELL || !valid_signal(step.signal))
		return -EINVAL;
	layer = layer_from(&step.scope, &user->scope.token, TB_LAYER_SCOPE);
	if (IS_ERR(layer))
		return PTR_ERR(layer);
	layer->is_step = true;
	layer->tells = step.flags & THREADBOX_STEP_TELL;
	layer->signal = step.signal;
	layer->since = step.began ?: layer->since;
	err = put_user(layer->since, &user->began) ?: tb_thread_enter_scope(layer);
	tb_layer_put(layer);
	return err;
}

static int start_run(struct threadbox_run __user *user)
{
	struct threadbox_run run;
	struct tb_events *events;
	struct tb_layer *layer;
	int err;

	if (copy_from_user(&run, user, sizeof(run)))
		return -EFAULT;
	if (run.flags & ~RUN_FLAGS)
		return -EINVAL;
	if (run.flags & THREADBOX_RUN_OBSERVED)
		run.flags |= THREADBOX_RUN_FIELDS;
	layer = layer_from(&run.ceiling, &user->ceiling.token, TB_LAYER_CEILING);
	if (IS_ERR(layer))
		return PTR_ERR(layer);
	events = tb_events_claim(run.events_fd, run.flags, &layer->lost);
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

/* Opens a file that works as its namesake in securityfs does, which a container lacks. */
static int open_unmounted(const char *name, const struct file_operations *fops)
{
	static const struct file_operations unopened_fops;
	int fd = get_unused_fd_flags(O_CLOEXEC), err;
	struct file *file;

	if (fd < 0)
		return fd;
	file = anon_inode_getfile(name, fops, NULL, O_RDONLY);
	err = PTR_ERR_OR_ZERO(file) ?: fops->open(file_inode(file), file);
	if (!err) {
		fd_install(fd, file);
		return fd;
	}
	if (!IS_ERR(file)) {
		/* The release function of @fops expects its open function to have succeeded. */
		replace_fops(file, &unopened_fops);
		fput(file);
	}
	put_unused_fd(fd);
	return err;
}

/* No path comes with the command, so a rule that may hide the file in securityfs refuses it. */
static enum tb_answer ask_listing(const struct tb_layer *layer, struct tb_request *request)
{
	bool may_hide = layer->policy->paths.kinds & BIT(THREADBOX_RULE_HIDE);

	return tb_promised(layer, TB_RPATH) && !may_hide ? TB_GRANTED : TB_REFUSED;
}

/* The refusal is quiet, because the rules may well allow that file. */
static int check_listing(void)
{
	struct tb_request request = {
		.promise = TB_RPATH,
		.operation = "read",
		.ask = ask_listing,
		.probe = true,
	};

	return tb_check(&request);
}

static int do_bare_command(unsigned long command)
{
	switch (command) {
	case THREADBOX_OPEN_EVENTS:
		return open_unmounted("[threadbox-events]", &tb_events_fops);
	case THREADBOX_OPEN_THREADS:
		return check_listing() ?: open_unmounted("[threadbox-threads]", &tb_threads_fops);
	case THREADBOX_ANNOUNCE:
		tb_log_announcement();
		return 0;
	default:
		return THREADBOX_ABI_VERSION;
	}
}

static int do_unsized_command(unsigned long command, unsigned long arg)
{
	void __user *user = (void __user *)arg;

	switch (command) {
	case THREADBOX_GET_ABI:
	case THREADBOX_OPEN_EVENTS:
	case THREADBOX_OPEN_THREADS:
	case THREADBOX_ANNOUNCE:
		return arg ? -EINVAL : do_bare_command(command);
	case THREADBOX_GET_STATE:
		return get_state(user);
	case THREADBOX_CHECK_POLICY:
		return check_policy(user);
	case THREADBOX_DECLARE:
		return enter(user, TB_LAYER_THREAD, tb_thread_declare);
	case THREADBOX_ENTER_SCOPE:
		return enter(user, TB_LAYER_SCOPE, tb_thread_enter_scope);
	case THREADBOX_LEAVE_SCOPE:
		return leave_scope(user);
	case THREADBOX_RESTRICT_PROCESS:
		return enter(user, TB_LAYER_CEILING, tb_process_restrict);
	case THREADBOX_START_RUN:
		return start_run(user);
	case THREADBOX_SET_COLLECTING:
		if (arg > 1)
			return -EINVAL;
		tb_thread(current)->collecting = arg ? THREADBOX_WHEN_COLLECTING : 0;
		return 0;
	case THREADBOX_ENTER_STEP:
	case THREADBOX_TAKE_RECORD:
	case THREADBOX_COMPILE:
		return -EINVAL;
	default:
		return -EOPNOTSUPP;
	}
}

static int do_sized_command(unsigned long command, void __user *user, size_t size)
{
	switch (command) {
	case THREADBOX_ENTER_STEP:
		return enter_step(user, size);
	case THREADBOX_TAKE_RECORD:
		return tb_inbox_take(user, size);
	case THREADBOX_COMPILE:
		return tb_policy_compile(user, size);
	default:
		return command > THREADBOX_ANNOUNCE ? -EOPNOTSUPP : -EINVAL;
	}
}

static int hook_task_prctl(int option, unsigned long command, unsigned long arg,
			   unsigned long size, unsigned long arg5)
{
	/* This error alone leaves the option to the rest of the kernel. */
	if (option != PR_THREADBOX)
		return -ENOSYS;
	if (arg5)
		return -EINVAL;
	return size ? do_sized_command(command, (void __user *)arg, size) :
		      do_unsized_command(command, arg);
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(task_prctl, hook_task_prctl),
};

void __init tb_add_prctl_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
