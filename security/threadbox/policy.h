/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - compiled policies
 */
#ifndef _SECURITY_THREADBOX_POLICY_H
#define _SECURITY_THREADBOX_POLICY_H

#include <linux/refcount.h>
#include <linux/workqueue.h>

#include "address_rules.h"
#include "promises.h"

struct sock;

/**
 * struct tb_policy - what a sandbox allows; never changes once it is shared
 * @usage: Held by its descriptor and by each layer.
 * @promises: What it promises.
 * @reach: @promises, and those of net and unix that it has rules for.
 * @watch: The promises, and TB_FORBIDDEN, that it does not grant outright.
 * @kinds: A bit for each THREADBOX_RULE_* that it has.
 * @mode: THREADBOX_MODE_*.
 * @inherit: New threads and processes keep it.
 * @check_peers: THREADBOX_POLICY_CHECK_PEERS.
 * @paths: Its rules on files.
 * @addresses: Its rules on socket addresses.
 * @id: Never used twice.
 * @stdio: Cookies of the sockets that were the standard streams, or 0.
 * @arena: Holds the policy, and all its rules.
 * @free_work: The last reference may go in a context that cannot sleep.
 * @name: For the log; may be empty.
 */
struct tb_policy {
	refcount_t usage;
	u32 promises;
	u32 reach;
	u32 watch;
	u8 kinds;
	u8 mode;
	bool inherit;
	bool check_peers;
	struct tb_paths paths;
	struct tb_addresses addresses;
	u64 id;
	u64 stdio[3];
	struct tb_arena arena;
	struct work_struct free_work;
	char name[THREADBOX_NAME_SIZE];
};

extern atomic_t tb_policy_count;
extern const struct file_operations tb_policy_fops;

bool tb_name_is_valid(const char *name, size_t length);
struct tb_policy *tb_policy_create(u32 promises, u32 mode, const char *name);
int tb_policy_compile(struct threadbox_policy_attr __user *user, size_t size);
void tb_policy_release(struct tb_policy *policy);
struct tb_policy *tb_policy_from_fd(int fd, u64 id);
bool tb_policy_same_rights(const struct tb_policy *a, const struct tb_policy *b);
bool tb_policy_has_stdio(const struct tb_policy *policy, const struct sock *sk);

static inline struct tb_policy *tb_policy_get(struct tb_policy *policy)
{
	if (policy)
		refcount_inc(&policy->usage);
	return policy;
}

static inline void tb_policy_put(struct tb_policy *policy)
{
	if (policy && refcount_dec_and_test(&policy->usage))
		tb_policy_release(policy);
}

#endif /* _SECURITY_THREADBOX_POLICY_H */
