// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - finding the rule that covers a file
 */

/*
 * A walk goes up from the file, through its mounts, and looks each inode up in the policy's table:
 * it costs by depth, whatever the number of rules. From one node to the next it takes no
 * references, and starts again if anything was renamed. It reads a node's rules with no lock held.
 */

#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/sched.h>

#include "path_grants.h"
#include "path_patterns.h"
#include "path_walk.h"

enum goal {
	/* The walk looks for the answer to its query. */
	FIND_ANSWER,
	/* It looks only for a WRITE rule. */
	FIND_WRITE,
	/* It looks only for the nearest BLOCK rule, or a GRANT rule that beats it. */
	FIND_BLOCK,
};

/**
 * struct walk - where a walk has got to
 * @paths: The rules.
 * @query: What is asked.
 * @leaf: Bears the name that patterns are matched against.
 * @place: Where the file lies, as seen from here. Its name is good only while a node is asked.
 * @goal: What the walk looks for.
 * @uncovered: A READ or WRITE rule lies between here and the file, so HIDE does not reach it.
 * @used_name: A pattern has been matched against the name.
 * @done: @match is the answer.
 * @match: The answer.
 */
struct walk {
	const struct tb_paths *paths;
	struct tb_query *query;
	struct dentry *leaf;
	struct tb_place place;
	enum goal goal;
	bool uncovered;
	bool used_name;
	bool done;
	enum tb_match match;
};

static void finish(struct walk *walk, enum tb_match match)
{
	walk->match = match;
	walk->done = true;
}

/* A QUIET rule stands only if the rest of the walk finds nothing that grants. */
static void ask_grants(struct walk *walk, const struct tb_grants *grants)
{
	const struct tb_grant *grant;

	if (walk->goal == FIND_BLOCK) {
		walk->match = tb_grants_block(grants, walk->query, &walk->place);
		walk->done = walk->match != TB_MATCH_NONE;
		return;
	}
	grant = tb_grants_find(grants, walk->query, &walk->place);
	if (!grant)
		return;
	walk->query->grant = grant;
	walk->query->depth = walk->place.depth;
	walk->match = grant->error ? TB_MATCH_QUIET : TB_MATCH_GRANT;
	walk->done = !grant->error;
}

static noinline void visit_grants(struct walk *walk, const struct tb_grants *grants)
{
	struct name_snapshot snapshot;

	if (!grants->patterned) {
		ask_grants(walk, grants);
		return;
	}
	take_dentry_name_snapshot(&snapshot, walk->leaf);
	walk->place.name = snapshot.name.name;
	ask_grants(walk, grants);
	release_dentry_name_snapshot(&snapshot);
	walk->used_name = true;
}

static void visit(struct walk *walk, const struct tb_node *node)
{
	u32 access = walk->query->access;

	if (unlikely(walk->goal == FIND_WRITE)) {
		if (node->kind == THREADBOX_RULE_WRITE)
			finish(walk, TB_MATCH_GRANT);
		return;
	}
	if (node->grants)
		visit_grants(walk, node->grants);
	if (walk->done || !node->kind || walk->goal == FIND_BLOCK || access == TB_TAINT)
		return;
	if (node->kind == THREADBOX_RULE_HIDE) {
		finish(walk, walk->uncovered ? TB_MATCH_NONE : TB_MATCH_HIDE);
		return;
	}
	walk->uncovered = true;
	if (!(access & (TB_READ | TB_LIST | TB_WRITE)))
		return;
	walk->query->grant = NULL;
	finish(walk, access == TB_WRITE && node->kind == THREADBOX_RULE_READ ? TB_MATCH_NONE :
									       TB_MATCH_GRANT);
}

static const struct tb_node *node_at(const struct tb_paths *paths, const struct dentry *dentry)
{
	return tb_paths_slot(paths, READ_ONCE(dentry->d_inode));
}

/* Says why climb() has stopped. */
enum stop { AT_NODE, AT_TOP, AT_ROOT, AT_DISCONNECTED_ROOT };

/*
 * Goes up from @from to the next directory that has a node, but not past @top. The node keeps that
 * directory alive, so the caller can go on from it.
 */
static enum stop climb(struct walk *walk, const struct dentry *from, const struct dentry *top,
		       const struct tb_node **node)
{
	/* With a copy, the compiler can keep the table in registers. */
	const struct tb_paths table = *walk->paths;
	unsigned int depth;
	enum stop stop;
	int seq = 0;

	rcu_read_lock();
	for (;; seq = 1) {
		const struct dentry *dentry = from;

		read_seqbegin_or_lock(&rename_lock, &seq);
		for (depth = walk->place.depth, stop = AT_TOP; dentry != top;) {
			const struct dentry *parent = READ_ONCE(dentry->d_parent);

			if (unlikely(parent == dentry)) {
				stop = dentry->d_flags & DCACHE_DISCONNECTED ?
				       AT_DISCONNECTED_ROOT : AT_ROOT;
				break;
			}
			dentry = parent;
			depth++;
			*node = node_at(&table, dentry);
			if ((*node)->inode) {
				stop = AT_NODE;
				break;
			}
		}
		if (likely(!need_seqretry(&rename_lock, seq)))
			break;
	}
	done_seqretry(&rename_lock, seq);
	rcu_read_unlock();
	walk->place.depth = depth;
	return stop;
}

static bool looks_for_guards(const struct walk *walk)
{
	return walk->paths->guard_count || walk->query->access == TB_TAINT;
}

/* A bind mount of something inside a guarded directory never leads through that directory. */
static noinline void visit_unmounted_parents(struct walk *walk, const struct dentry *dentry)
{
	unsigned int depth = walk->place.depth;
	const struct tb_node *node;

	while (!walk->done && climb(walk, dentry, NULL, &node) == AT_NODE) {
		dentry = node->path.dentry;
		if (walk->query->access == TB_TAINT || walk->goal == FIND_BLOCK) {
			visit(walk, node);
		} else if (node->kind) {
			if (node->guard)
				visit(walk, node);
			break;
		}
	}
	walk->place.depth = depth;
}

/* Goes up from @from to the root of its mount. With @covered, something is mounted on @from. */
static void walk_mount(struct walk *walk, const struct path *from, bool covered)
{
	const struct dentry *dentry = from->dentry, *top = from->mnt ? from->mnt->mnt_root : NULL;
	const struct tb_node *node = node_at(walk->paths, dentry);
	enum stop stop;

	if (node->inode && (!covered || node->guard))
		visit(walk, node);
	while (!walk->done && (stop = climb(walk, dentry, top, &node)) == AT_NODE) {
		dentry = node->path.dentry;
		visit(walk, node);
	}
	if (walk->done)
		return;
	/* The file was opened by its handle, so there is no telling what it lies beneath. */
	if (stop == AT_DISCONNECTED_ROOT && looks_for_guards(walk))
		walk->match = TB_MATCH_HIDE;
	if (stop != AT_TOP)
		walk->done = true;
	else if (looks_for_guards(walk))
		visit_unmounted_parents(walk, top);
}

static noinline void walk_outer_mounts(struct walk *walk)
{
	struct vfsmount *mnt = walk->query->path->mnt;
	struct path at = { .mnt = mnt, .dentry = mnt->mnt_root }, named = {};

	path_get(&at);
	while (!walk->done && follow_up(&at)) {
		/* A file that is mounted by itself goes by the name of its mount point. */
		if (!walk->place.depth) {
			path_put(&named);
			named = at;
			path_get(&named);
			walk->leaf = named.dentry;
		}
		walk_mount(walk, &at, true);
		dput(at.dentry);
		at.dentry = dget(at.mnt->mnt_root);
	}
	path_put(&named);
	path_put(&at);
}

static enum tb_match run(const struct tb_paths *paths, struct tb_query *query, enum goal goal)
{
	struct dentry *file = query->path->dentry;

	for (;; cond_resched()) {
		struct walk walk = { .paths = paths, .query = query, .leaf = file, .goal = goal };
		unsigned int seq = raw_seqcount_begin(&file->d_seq);

		query->grant = NULL;
		walk_mount(&walk, query->path, false);
		if (!walk.done)
			walk_outer_mounts(&walk);
		/* The name that was matched must be one that the file had in that directory. */
		if (likely(!walk.used_name) || !read_seqcount_retry(&file->d_seq, seq))
			return walk.match;
	}
}

/* This is a walk of its own, so that no rule on reading or writing can end it early. */
static noinline bool is_blocked(const struct tb_paths *paths, struct tb_query *query)
{
	return paths->kinds & BIT(THREADBOX_RULE_BLOCK) &&
	       run(paths, query, FIND_BLOCK) == TB_MATCH_HIDE;
}

/**
 * tb_paths_match() - find what the rules of a policy say of a file
 * @paths: The rules.
 * @query: What is asked.
 *
 * It is flattened because the calls on its way would add a fifth to the cost of each open.
 *
 * Context: May sleep.
 * Return: The answer of the rule that decides, or TB_MATCH_NONE.
 */
__flatten enum tb_match tb_paths_match(const struct tb_paths *paths, struct tb_query *query)
{
	enum tb_match match;

	if (!paths->nodes)
		return TB_MATCH_NONE;
	if (unlikely(query->access == TB_CONNECT) && is_blocked(paths, query))
		return TB_MATCH_HIDE;
	match = run(paths, query, FIND_ANSWER);
	if (unlikely(paths->has_patterns) && query->access != TB_TAINT)
		return tb_patterns_match(paths, query, match);
	return match;
}

/**
 * tb_is_island() - ask whether a READ rule lies beneath a WRITE rule
 * @paths: The rules.
 * @node: The READ rule's.
 *
 * Context: May sleep.
 * Return: true if it does.
 */
bool tb_is_island(const struct tb_paths *paths, const struct tb_node *node)
{
	struct tb_query query = { .path = &node->path };

	return run(paths, &query, FIND_WRITE) == TB_MATCH_GRANT;
}
