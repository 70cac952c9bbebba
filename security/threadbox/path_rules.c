// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the path rules of a policy
 */

#include <linux/err.h>
#include <linux/fs.h>
#include <linux/namei.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "path_names.h"
#include "path_patterns.h"
#include "path_rules.h"
#include "path_walk.h"

#define ALL_ACCESS	(TB_READ | TB_LIST | TB_WRITE | TB_EXECUTE | TB_CONNECT | TB_BIND)
#define ALL_FLAGS	(THREADBOX_PATH_OPTIONAL | THREADBOX_PATH_SHALLOW | THREADBOX_PATH_NEWER | \
			 THREADBOX_PATH_BY_NAME | THREADBOX_PATH_SCRATCH)
#define ALL_CONDITIONS	(THREADBOX_PROMISE_ALL | THREADBOX_WHEN_COLLECTING)
/* Room to escape every byte of a name. */
#define PATTERN_SIZE	(2 * NAME_MAX + 1)

static bool is_valid(const struct threadbox_path_rule *rule)
{
	if (rule->flags & THREADBOX_PATH_NAMES)
		return (rule->kind == THREADBOX_RULE_READ || rule->kind == THREADBOX_RULE_HIDE) &&
		       rule->flags == THREADBOX_PATH_NAMES && rule->pattern &&
		       !(rule->access || rule->when || rule->error || rule->reserved);
	if (rule->reserved || rule->flags & ~ALL_FLAGS || rule->access & ~ALL_ACCESS ||
	    rule->when & ~ALL_CONDITIONS)
		return false;
	if (rule->flags & THREADBOX_PATH_BY_NAME && rule->flags & THREADBOX_PATH_NEWER)
		return false;
	if (rule->flags & THREADBOX_PATH_SCRATCH && !(rule->flags & THREADBOX_PATH_NEWER))
		return false;
	switch (rule->kind) {
	case THREADBOX_RULE_READ:
	case THREADBOX_RULE_WRITE:
	case THREADBOX_RULE_HIDE:
		return !(rule->pattern || rule->access || rule->when || rule->error ||
			 rule->flags & ~THREADBOX_PATH_OPTIONAL);
	case THREADBOX_RULE_GRANT:
		return rule->access && !rule->error;
	case THREADBOX_RULE_QUIET:
		/* Higher numbers are the kernel's own, and some restart the call. */
		return rule->access && rule->error && rule->error <= EHWPOISON;
	case THREADBOX_RULE_TAINT:
		return rule->when && !(rule->when & ~THREADBOX_PROMISE_ALL || rule->pattern ||
				       rule->access || rule->error || rule->flags);
	case THREADBOX_RULE_BLOCK:
		return rule->access == TB_CONNECT && !rule->when && !rule->error &&
		       !(rule->flags & ~(THREADBOX_PATH_OPTIONAL | THREADBOX_PATH_SHALLOW));
	default:
		return false;
	}
}

static int add_grant(struct tb_paths *paths, struct tb_node *node,
		     const struct threadbox_path_rule *rule)
{
	char pattern[PATTERN_SIZE];
	struct tb_grant *grant;
	long length = 0;

	if (rule->pattern) {
		length = strncpy_from_user(pattern, u64_to_user_ptr(rule->pattern), PATTERN_SIZE);
		if (length <= 0 || length == PATTERN_SIZE)
			return length < 0 ? length : -EINVAL;
	}
	grant = kzalloc(struct_size(grant, pattern, length + 1), GFP_KERNEL_ACCOUNT);
	if (!grant)
		return -ENOMEM;
	grant->flags = rule->flags & ~THREADBOX_PATH_OPTIONAL;
	grant->access = rule->access ?: TB_TAINT;
	grant->when = rule->when;
	grant->error = rule->error;
	grant->blocks = rule->kind == THREADBOX_RULE_BLOCK;
	node->blocks |= grant->blocks;
	memcpy(grant->pattern, pattern, length);
	grant->cost = length * (strchr(grant->pattern, '*') ? NAME_MAX : 1);
	grant->next = node->grants;
	node->grants = grant;
	if (rule->kind == THREADBOX_RULE_GRANT)
		paths->granted |= rule->access;
	if (rule->kind == THREADBOX_RULE_TAINT)
		paths->losable |= rule->when;
	return rule->flags & THREADBOX_PATH_BY_NAME ? tb_names_add(paths, node) : 0;
}

/* To lose a grant only narrows a policy, but what exists must not go unhidden. */
static bool may_pass_over(const struct threadbox_path_rule *rule, int err)
{
	if (!(rule->flags & THREADBOX_PATH_OPTIONAL) || err == -ENOMEM || err == -EFAULT)
		return false;
	return rule->kind == THREADBOX_RULE_GRANT || rule->kind == THREADBOX_RULE_QUIET ||
	       rule->kind == THREADBOX_RULE_WRITE || err == -ENOENT || err == -ENOTDIR;
}

/* HIDE cannot share its object with another kind of rule. */
static bool contradicts(const struct tb_node *node, const struct threadbox_path_rule *rule)
{
	if (node->kind == THREADBOX_RULE_HIDE)
		return rule->kind != THREADBOX_RULE_HIDE;
	return rule->kind == THREADBOX_RULE_HIDE && (node->kind || node->grants);
}

static int add_rule(struct tb_paths *paths, const struct threadbox_path_rule *rule)
{
	struct tb_node *node;
	struct path path;
	int err;

	if (!is_valid(rule))
		return -EINVAL;
	paths->kinds |= BIT(rule->kind);
	err = user_path_at(AT_FDCWD, u64_to_user_ptr(rule->path), LOOKUP_FOLLOW, &path);
	if (err)
		return may_pass_over(rule, err) ? 0 : err;
	node = tb_paths_slot(paths, d_backing_inode(path.dentry));
	if (node->inode) {
		path_put(&path);
	} else {
		node->inode = d_backing_inode(path.dentry);
		node->path = path;
		paths->count++;
	}
	if (rule->flags & THREADBOX_PATH_NAMES) {
		paths->has_patterns = true;
		return tb_patterns_add(node, rule);
	}
	if (contradicts(node, rule))
		return -EEXIST;
	if (rule->kind > THREADBOX_RULE_HIDE)
		return add_grant(paths, node, rule);
	/* WRITE includes READ. */
	node->kind = max_t(u8, node->kind, rule->kind);
	return 0;
}

static int list_guards(struct tb_paths *paths)
{
	struct tb_node **next;

	for (size_t i = 0; i < tb_slot_count(paths); i++) {
		struct tb_node *node = &paths->nodes[i];

		node->guard = node->kind == THREADBOX_RULE_HIDE || node->blocks ||
			      (node->kind == THREADBOX_RULE_READ && tb_is_island(paths, node));
		paths->guard_count += node->guard || tb_patterns_guard(paths, node);
		cond_resched();
	}
	if (!paths->guard_count)
		return 0;
	paths->guards = kvcalloc(paths->guard_count, sizeof(*paths->guards), GFP_KERNEL_ACCOUNT);
	if (!paths->guards)
		return -ENOMEM;
	next = paths->guards;
	for (size_t i = 0; i < tb_slot_count(paths); i++)
		if (paths->nodes[i].guard || tb_patterns_guard(paths, &paths->nodes[i]))
			*next++ = &paths->nodes[i];
	return 0;
}

/* The caller frees @paths, whether or not this succeeds. */
int tb_paths_compile(struct tb_paths *paths, struct threadbox_policy_attr *attr)
{
	const struct threadbox_path_rule __user *rules = u64_to_user_ptr(attr->paths);

	if (!attr->path_count)
		return 0;
	/* In a smaller table, the directories on the way to a rule would often collide with it. */
	paths->bits = order_base_2(max(attr->path_count, 8U)) + 1;
	paths->nodes = kvcalloc(BIT(paths->bits), sizeof(*paths->nodes), GFP_KERNEL_ACCOUNT);
	if (!paths->nodes)
		return -ENOMEM;
	for (u32 i = 0; i < attr->path_count; i++) {
		struct threadbox_path_rule rule;
		int err;

		if (copy_from_user(&rule, &rules[i], sizeof(rule)))
			return -EFAULT;
		err = fatal_signal_pending(current) ? -EINTR : add_rule(paths, &rule);
		if (err) {
			attr->failed_rule = i;
			return err;
		}
	}
	return list_guards(paths);
}

/* May sleep. */
void tb_paths_free(struct tb_paths *paths)
{
	for (size_t i = 0; i < tb_slot_count(paths); i++) {
		struct tb_node *node = &paths->nodes[i];

		while (node->grants) {
			struct tb_grant *grant = node->grants;

			node->grants = grant->next;
			kfree(grant);
		}
		tb_patterns_free(node);
		path_put(&node->path);
	}
	tb_names_free(paths);
	kvfree(paths->guards);
	kvfree(paths->nodes);
}

static bool grants_equal(const struct tb_grant *a, const struct tb_grant *b)
{
	for (; a && b; a = a->next, b = b->next)
		if (a->flags != b->flags || a->access != b->access || a->when != b->when ||
		    a->error != b->error || a->blocks != b->blocks ||
		    strcmp(a->pattern, b->pattern))
			return false;
	return a == b;
}

bool tb_paths_equal(const struct tb_paths *a, const struct tb_paths *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; i < tb_slot_count(a); i++) {
		const struct tb_node *node = &a->nodes[i], *twin;

		if (!node->inode)
			continue;
		twin = tb_paths_slot(b, node->inode);
		if (twin->kind != node->kind || !grants_equal(node->grants, twin->grants) ||
		    !tb_patterns_equal(node, twin))
			return false;
	}
	return true;
}

static bool lies_within(const struct path *path, struct dentry *dentry)
{
	struct path at = *path;
	bool within;

	path_get(&at);
	do {
		within = is_subdir(at.dentry, dentry);
	} while (!within && follow_up(&at));
	path_put(&at);
	return within;
}

bool tb_paths_guard_within(const struct tb_paths *paths, struct dentry *dentry)
{
	for (u32 i = 0; i < paths->guard_count; i++) {
		if (lies_within(&paths->guards[i]->path, dentry))
			return true;
		cond_resched();
	}
	return false;
}
