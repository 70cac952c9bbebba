// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the path rules of a policy
 */

#include <linux/err.h>
#include <linux/fs.h>
#include <linux/namei.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "mount_cache.h"
#include "path_grants.h"
#include "path_names.h"
#include "path_patterns.h"
#include "path_rules.h"
#include "path_walk.h"

#define ALL_ACCESS	(TB_READ | TB_LIST | TB_WRITE | TB_EXECUTE | TB_CONNECT | TB_BIND)
#define ALL_FLAGS	(THREADBOX_PATH_OPTIONAL | THREADBOX_PATH_SHALLOW | THREADBOX_PATH_NEWER | \
			 THREADBOX_PATH_BY_NAME | THREADBOX_PATH_SCRATCH)
#define ALL_CONDITIONS	(THREADBOX_PROMISE_ALL | THREADBOX_WHEN_COLLECTING)
/* A rule keeps its file in memory, where the kernel could otherwise reclaim it. */
#define PINNED_SIZE	(sizeof(struct dentry) + sizeof(struct inode))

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
		     const struct threadbox_path_rule *rule, u32 order, struct tb_arena *arena)
{
	int err = tb_grants_add(node, rule, order, arena);

	node->blocks |= rule->kind == THREADBOX_RULE_BLOCK;
	if (rule->kind == THREADBOX_RULE_GRANT)
		paths->granted |= rule->access;
	if (rule->kind == THREADBOX_RULE_TAINT)
		paths->losable |= rule->when;
	if (err || !(rule->flags & THREADBOX_PATH_BY_NAME))
		return err;
	return tb_names_add(paths, node, arena);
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

static int add_rule(struct tb_paths *paths, const struct threadbox_path_rule *rule, u32 order,
		    struct tb_arena *arena)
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
		err = tb_arena_charge(arena, PINNED_SIZE);
		if (err)
			return err;
	}
	if (rule->flags & THREADBOX_PATH_NAMES) {
		paths->has_patterns = true;
		return tb_patterns_add(node, rule, arena);
	}
	if (contradicts(node, rule))
		return -EEXIST;
	if (rule->kind > THREADBOX_RULE_HIDE)
		return add_grant(paths, node, rule, order, arena);
	/* WRITE includes READ. */
	node->kind = max_t(u8, node->kind, rule->kind);
	return 0;
}

static int list_guards(struct tb_paths *paths, struct tb_arena *arena)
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
	next = tb_arena_alloc(arena, paths->guard_count * sizeof(*next));
	if (IS_ERR(next))
		return PTR_ERR(next);
	paths->guards = next;
	for (size_t i = 0; i < tb_slot_count(paths); i++)
		if (paths->nodes[i].guard || tb_patterns_guard(paths, &paths->nodes[i]))
			*next++ = &paths->nodes[i];
	return 0;
}

/**
 * tb_paths_compile() - check, resolve and index the path rules that user space gives
 * @paths: All zeros. It needs tb_paths_release(), whether or not this succeeds.
 * @attr: Points to the rules, and is told which one has failed.
 * @arena: Holds the memory of @paths.
 *
 * Context: May sleep.
 * Return: 0, or a negative errno.
 */
int tb_paths_compile(struct tb_paths *paths, struct threadbox_policy_attr *attr,
		     struct tb_arena *arena)
{
	const struct threadbox_path_rule __user *rules = u64_to_user_ptr(attr->paths);
	struct tb_mount_cache *mounts;
	struct tb_node *nodes;

	if (!attr->path_count)
		return 0;
	/* In a smaller table, the directories on the way to a rule would often collide with it. */
	paths->bits = order_base_2(max(attr->path_count, 8U)) + 1;
	nodes = tb_arena_alloc(arena, BIT(paths->bits) * sizeof(*nodes));
	if (IS_ERR(nodes))
		return PTR_ERR(nodes);
	mounts = tb_arena_alloc(arena, sizeof(*mounts));
	if (IS_ERR(mounts))
		return PTR_ERR(mounts);
	paths->nodes = nodes;
	paths->mounts = mounts;
	for (u32 i = 0; i < attr->path_count; i++) {
		struct threadbox_path_rule rule;
		int err;

		if (copy_from_user(&rule, &rules[i], sizeof(rule)))
			return -EFAULT;
		err = fatal_signal_pending(current) ? -EINTR : add_rule(paths, &rule, i, arena);
		if (err) {
			attr->failed_rule = i;
			return err;
		}
	}
	return list_guards(paths, arena);
}

/**
 * tb_paths_release() - let go of the files and mounts that the rules keep in use
 * @paths: The rules, whose arena has yet to be freed.
 *
 * Context: May sleep.
 */
void tb_paths_release(struct tb_paths *paths)
{
	tb_mount_cache_empty(paths->mounts);
	for (size_t i = 0; i < tb_slot_count(paths); i++)
		path_put(&paths->nodes[i].path);
}

/**
 * tb_paths_equal() - compare the path rules of two policies
 * @a: Those of one policy.
 * @b: Those of the other.
 *
 * Return: true if they are the same rules on the same objects.
 */
bool tb_paths_equal(const struct tb_paths *a, const struct tb_paths *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; i < tb_slot_count(a); i++) {
		const struct tb_node *node = &a->nodes[i], *twin;

		if (!node->inode)
			continue;
		twin = tb_paths_slot(b, node->inode);
		if (twin->kind != node->kind || !tb_grants_equal(node->grants, twin->grants) ||
		    !tb_patterns_equal(node->patterns, twin->patterns))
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

/**
 * tb_paths_guard_within() - ask whether moving a directory would move a guard
 * @paths: The rules.
 * @dentry: The directory.
 *
 * Context: May sleep.
 * Return: true if a guard is on it or beneath it.
 */
bool tb_paths_guard_within(const struct tb_paths *paths, struct dentry *dentry)
{
	for (u32 i = 0; i < paths->guard_count; i++) {
		if (lies_within(&paths->guards[i]->path, dentry))
			return true;
		cond_resched();
	}
	return false;
}
