// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - what each user may spend
 */

/*
 * Policies, event queues and records lie outside any process's resident set, so the OOM killer
 * would blame someone else for them, and a memory cgroup need not have a limit. Each user
 * therefore has a bound of their own on that memory, and another on lines in the log.
 */

#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sysctl.h>
#include <linux/user_namespace.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "thread.h"
#include "users.h"

#define LOG_INTERVAL	(5 * HZ)
/* By default, one user may hold this fraction of the machine's memory. */
#define MEMORY_SHARE	8

/**
 * struct owner - whose an account is
 * @uid: The user.
 * @is_unbounded: It serves their tasks that may exceed resource limits.
 * @is_under_ceiling: It serves their tasks that are under a ceiling. Those may be hostile, and must
 *	not spend what the reader of their run, or the user's other programs, will need.
 */
struct owner {
	kuid_t uid;
	bool is_unbounded;
	bool is_under_ceiling;
};

/**
 * struct tb_user - an account of one user
 * @node: In the table of users.
 * @owner: The key.
 * @usage: Held by whatever charges memory to it, and by @refill while that is pending.
 * @bytes: The memory that is charged to it.
 * @lines: How many lines of each budget it has asked for since the last refill.
 * @refill: Ends the interval that its first line began.
 */
struct tb_user {
	struct hlist_node node;
	struct owner owner;
	refcount_t usage;
	atomic_long_t bytes;
	atomic_t lines[TB_OTHER_LINES + 1];
	struct delayed_work refill;
};

/* This is a leaf lock: violations are logged, and policies put, in any context. */
static DEFINE_SPINLOCK(users_lock);
static DEFINE_HASHTABLE(users, 8);
static unsigned long max_user_kbytes;
static int log_burst = 200;

/* The ids in a user's namespaces count as that user, or each would bring a budget of its own. */
static kuid_t responsible_uid(const struct cred *cred)
{
	kuid_t uid = cred->uid;

	for (const struct user_namespace *ns = cred->user_ns; ns != &init_user_ns; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

/* capable() would call this module's own hook, from inside a verdict. */
static bool may_exceed_limits(const struct cred *cred)
{
	return cred->user_ns == &init_user_ns && cap_raised(cred->cap_effective, CAP_SYS_RESOURCE);
}

static void refill(struct work_struct *work)
{
	struct tb_user *user = container_of(to_delayed_work(work), struct tb_user, refill);

	for (size_t i = 0; i < ARRAY_SIZE(user->lines); i++)
		atomic_set(&user->lines[i], 0);
	tb_user_put(user);
}

/* Returns the caller's counted account. If there is none, @spare becomes it; that may be NULL. */
static struct tb_user *find_or_add(struct tb_user *spare)
{
	const struct owner owner = {
		.uid = responsible_uid(current_real_cred()),
		.is_unbounded = may_exceed_limits(current_real_cred()),
		.is_under_ceiling = tb_ceilings(tb_thread(current)->process),
	};
	struct tb_user *user;

	guard(spinlock_irqsave)(&users_lock);
	hash_for_each_possible(users, user, node, __kuid_val(owner.uid)) {
		if (uid_eq(user->owner.uid, owner.uid) &&
		    user->owner.is_unbounded == owner.is_unbounded &&
		    user->owner.is_under_ceiling == owner.is_under_ceiling) {
			refcount_inc(&user->usage);
			return user;
		}
	}
	if (spare) {
		spare->owner = owner;
		refcount_set(&spare->usage, 1);
		INIT_DELAYED_WORK(&spare->refill, refill);
		hash_add(users, &spare->node, __kuid_val(owner.uid));
	}
	return spare;
}

/**
 * tb_user_get() - find the account of the calling thread's user
 * @gfp: For making the account, if it does not exist.
 *
 * Return: A counted reference, or NULL if there is no memory.
 */
struct tb_user *tb_user_get(gfp_t gfp)
{
	struct tb_user *user = find_or_add(NULL), *spare;

	if (user)
		return user;
	spare = kzalloc(sizeof(*spare), gfp);
	user = find_or_add(spare);
	if (user != spare)
		kfree(spare);
	return user;
}

/**
 * tb_user_put() - give back a reference to an account, in any context
 * @user: The account, or NULL.
 */
void tb_user_put(struct tb_user *user)
{
	unsigned long flags;

	if (!user || !refcount_dec_and_lock_irqsave(&user->usage, &users_lock, &flags))
		return;
	hash_del(&user->node);
	spin_unlock_irqrestore(&users_lock, flags);
	WARN_ON_ONCE(atomic_long_read(&user->bytes));
	kfree(user);
}

/**
 * tb_user_charge() - count memory against a user's bound, in any context
 * @user: The account, which the caller must hold until it has uncharged the memory.
 * @bytes: How much.
 *
 * Return: false, with nothing charged, if the user would then hold too much.
 */
bool tb_user_charge(struct tb_user *user, size_t bytes)
{
	unsigned long total = atomic_long_add_return(bytes, &user->bytes);

	if (user->owner.is_unbounded || DIV_ROUND_UP(total, SZ_1K) <= READ_ONCE(max_user_kbytes))
		return true;
	tb_user_uncharge(user, bytes);
	return false;
}

/**
 * tb_user_uncharge() - undo tb_user_charge()
 * @user: The account.
 * @bytes: How much.
 */
void tb_user_uncharge(struct tb_user *user, size_t bytes)
{
	atomic_long_sub(bytes, &user->bytes);
}

/**
 * tb_user_may_log() - spend one line of the calling thread's user, in any context
 * @budget: The mode of a violation, or TB_OTHER_LINES.
 *
 * A struct ratelimit_state would drop lines whenever two threads contend for it.
 *
 * Return: false if that budget is spent.
 */
bool tb_user_may_log(unsigned int budget)
{
	struct tb_user *user = tb_user_get(GFP_ATOMIC | __GFP_NOWARN);
	bool allowed;

	if (!user)
		return false;
	allowed = atomic_inc_return(&user->lines[budget]) <= READ_ONCE(log_burst);
	if (!schedule_delayed_work(&user->refill, LOG_INTERVAL))
		tb_user_put(user);
	return allowed;
}

#ifdef CONFIG_SYSCTL
#ifdef TB_HAVE_CONST_SYSCTLS
static const struct ctl_table sysctls[] = {
#else
static struct ctl_table sysctls[] = {
#endif
	{
		.procname = "log_burst",
		.data = &log_burst,
		.maxlen = sizeof(log_burst),
		.mode = 0644,
		.proc_handler = proc_dointvec_minmax,
		.extra1 = SYSCTL_ONE,
	},
	{
		.procname = "max_user_kbytes",
		.data = &max_user_kbytes,
		.maxlen = sizeof(max_user_kbytes),
		.mode = 0644,
		.proc_handler = proc_doulongvec_minmax,
	},
};
#endif

/**
 * tb_users_init() - set the default bounds, and add their sysctls
 */
void __init tb_users_init(void)
{
	max_user_kbytes = totalram_pages() / MEMORY_SHARE * (PAGE_SIZE / SZ_1K);
#ifdef CONFIG_SYSCTL
	register_sysctl_init("kernel/threadbox", sysctls);
#endif
}
