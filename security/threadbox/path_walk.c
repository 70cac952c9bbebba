// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - finding the rule that covers a file
 */

/*
 * A walk goes up from the file, through its mounts, and looks each inode up in
 * the policy's table: it costs by depth, whatever the number of rules. Within a
 * mount it takes no references, and starts again if anything was renamed.
 */

#include <linux/fs.h>
#include <linux/glob.h>
#include <linux/mount.h>
#include <linux/namei.h>

#include "path_patterns.h"
#include "path_walk.h"

/* A walk cannot be preempted, so it gives up on patterns that would take longer than this. */
#define PATTERN_BUDGET BIT(21)

/**
 * struct walk - where a walk has got to
 * @leaf: Bears the name that patterns are matched against.
 * @depth: Steps taken from the file.
 * @spent: Of PATTERN_BUDGET.
 * @skip_newer: The file has turned out to be too old for NEWER rules.
 * @find_write: Look only for a WRITE rule.
 * @find_block: Look only for the nearest BLOCK rule, or a GRANT rule that beats it.
 * @uncovered: A READ or WRITE rule lies between here and the file, so HIDE does not reach it.
 * @done: @match is the answer.
 * @match: The answer.
 */
struct walk {
	const struct dentry *leaf;
	unsigned int depth;
	u32 spent;
	bool skip_newer;
	bool find_write;
	bool find_block;
	bool uncovered;
	bool done;
	enum tb_match match;
};

static __always_inline bool finish(struct walk *walk, enum tb_match match)
{
	walk->match = match;
	walk->done = true;
	return true;
}

static bool grants_access(const struct tb_grant *grant, const struct tb_query *query)
{
	const struct inode *inode = d_backing_inode(query->path->dentry);

	if (grant->access & query->access)
		return true;
	if (!inode || grant->error)
		return false;
	/* An interpreter has to read a script, and a server to remove its old socket. */
	if (grant->access & TB_EXECUTE && query->access == TB_READ)
		return S_ISREG(inode->i_mode) && inode->i_mode & 0111;
	return grant->access & TB_BIND && query->access == TB_WRITE && S_ISSOCK(inode->i_mode);
}

/* Whether @grant answers @query for a file @depth steps beneath it, if its pattern matches. */
bool tb_grant_fits(const struct tb_grant *grant, const struct tb_query *query, unsigned int depth)
{
	/* A directory named x.py must not pass for readable, or it could be moved anywhere. */
	if (grant->pattern[0] && query->access == TB_READ && !query->for_contents &&
	    d_is_dir(query->path->dentry))
		return false;
	return (!grant->when || grant->when & query->conditions) &&
	       (!(grant->flags & THREADBOX_PATH_SHALLOW) || depth + query->for_contents == 1) &&
	       grants_access(grant, query);
}

static bool applies(const struct tb_grant *grant, const struct tb_query *query,
		    struct walk *walk)
{
	if (!tb_grant_fits(grant, query, walk->depth) ||
	    (grant->flags & THREADBOX_PATH_NEWER && walk->skip_newer))
		return false;
	if (!grant->pattern[0] || query->for_contents)
		return true;
	if (walk->spent > PATTERN_BUDGET)
		return grant->blocks;
	walk->spent += grant->cost;
	return glob_match(grant->pattern, READ_ONCE(walk->leaf->d_name.name));
}

/* A rule on one name beats a rule on the whole directory, and BLOCK wins a tie. */
static int precedence(const struct tb_grant *grant)
{
	return 2 * !!grant->pattern[0] + grant->blocks;
}

static bool visit_blocks(const struct tb_node *node, struct tb_query *query, struct walk *walk)
{
	const struct tb_grant *best = NULL;

	for (const struct tb_grant *grant = node->grants; grant; grant = grant->next)
		if ((!best || precedence(grant) > precedence(best)) && applies(grant, query, walk))
			best = grant;
	return best && finish(walk, best->blocks ? TB_MATCH_HIDE : TB_MATCH_NONE);
}

/* A QUIET rule stands only if the rest of the walk finds nothing that grants. */
static noinline bool visit_grants(const struct tb_node *node, struct tb_query *query,
				  struct walk *walk)
{
	for (const struct tb_grant *grant = node->grants; grant; grant = grant->next) {
		if (grant->blocks || !applies(grant, query, walk))
			continue;
		query->grant = grant;
		query->depth = walk->depth;
		if (!grant->error)
			return finish(walk, TB_MATCH_GRANT);
		walk->match = TB_MATCH_QUIET;
	}
	return false;
}

/* Returns true if the node ends the walk. */
static __always_inline bool visit(const struct tb_node *node, struct tb_query *query,
				  struct walk *walk)
{
	if (unlikely(walk->find_write))
		return node->kind == THREADBOX_RULE_WRITE && finish(walk, TB_MATCH_GRANT);
	if (unlikely(walk->find_block))
		return visit_blocks(node, query, walk);
	if (node->grants && visit_grants(node, query, walk))
		return true;
	if (!node->kind || query->access == TB_TAINT)
		return false;
	if (node->kind == THREADBOX_RULE_HIDE)
		return finish(walk, walk->uncovered ? TB_MATCH_NONE : TB_MATCH_HIDE);
	walk->uncovered = true;
	if (!(query->access & (TB_READ | TB_LIST | TB_WRITE)))
		return false;
	query->grant = NULL;
	if (query->access == TB_WRITE && node->kind == THREADBOX_RULE_READ)
		return finish(walk, TB_MATCH_NONE);
	return finish(walk, TB_MATCH_GRANT);
}

static __always_inline const struct tb_node *node_at(const struct tb_paths *paths,
						     const struct dentry *dentry)
{
	return tb_paths_slot(paths, READ_ONCE(dentry->d_inode));
}

/* A bind mount of something inside a guarded directory never leads through that directory. */
static noinline void visit_unmounted_parents(const struct tb_paths *paths,
					     const struct dentry *dentry, struct tb_query *query,
					     struct walk *walk)
{
	unsigned int depth = walk->depth;

	while (!IS_ROOT(dentry)) {
		const struct tb_node *node;

		dentry = READ_ONCE(dentry->d_parent);
		node = node_at(paths, dentry);
		walk->depth++;
		if (query->access == TB_TAINT || walk->find_block) {
			if (visit(node, query, walk))
				break;
		} else if (node->kind) {
			if (node->guard)
				visit(node, query, walk);
			break;
		}
	}
	walk->depth = depth;
}

/* Goes up from @dentry to @top, the root of its mount. @covered: something is mounted on it. */
static __always_inline void climb(const struct tb_paths *paths, const struct dentry *dentry,
				  const struct dentry *top, bool covered, struct tb_query *query,
				  struct walk *walk)
{
	for (;; walk->depth++, covered = false) {
		const struct tb_node *node = node_at(paths, dentry);

		if (node->inode && (!covered || node->guard) && visit(node, query, walk))
			return;
		if (dentry == top)
			break;
		if (unlikely(IS_ROOT(dentry))) {
			/* Opened by its handle: there is no telling what it lies beneath. */
			if (dentry->d_flags & DCACHE_DISCONNECTED &&
			    (paths->guard_count || query->access == TB_TAINT))
				walk->match = TB_MATCH_HIDE;
			walk->done = true;
			return;
		}
		dentry = READ_ONCE(dentry->d_parent);
	}
	if (paths->guard_count || query->access == TB_TAINT)
		visit_unmounted_parents(paths, dentry, query, walk);
}

static __always_inline void climb_mount(const struct tb_paths *paths, const struct path *from,
					bool covered, struct tb_query *query, struct walk *walk)
{
	const struct dentry *top = from->mnt ? from->mnt->mnt_root : NULL;
	const struct tb_grant *grant = query->grant;
	const struct walk start = *walk;
	int seq = 0;

	rcu_read_lock();
	for (;;) {
		read_seqbegin_or_lock(&rename_lock, &seq);
		climb(paths, from->dentry, top, covered, query, walk);
		if (likely(!need_seqretry(&rename_lock, seq)))
			break;
		*walk = start;
		query->grant = grant;
		seq = 1;
	}
	done_seqretry(&rename_lock, seq);
	rcu_read_unlock();
}

static noinline void climb_outer_mounts(const struct tb_paths *paths, struct tb_query *query,
					struct walk *walk)
{
	struct path at = { .mnt = query->path->mnt, .dentry = query->path->mnt->mnt_root };
	struct path named = {};

	path_get(&at);
	while (!walk->done && follow_up(&at)) {
		/* A file that is mounted by itself goes by the name of its mount point. */
		if (!walk->depth) {
			path_put(&named);
			named = at;
			path_get(&named);
			walk->leaf = named.dentry;
		}
		climb_mount(paths, &at, true, query, walk);
		dput(at.dentry);
		at.dentry = dget(at.mnt->mnt_root);
	}
	path_put(&named);
	path_put(&at);
}

static __always_inline enum tb_match run(const struct tb_paths *paths, struct tb_query *query,
					 struct walk walk)
{
	walk.leaf = query->path->dentry;
	query->grant = NULL;
	climb_mount(paths, query->path, false, query, &walk);
	if (!walk.done)
		climb_outer_mounts(paths, query, &walk);
	return walk.match;
}

/* One copy of the walk for its rare uses. */
static noinline enum tb_match run_slowly(const struct tb_paths *paths, struct tb_query *query,
					 struct walk walk)
{
	return run(paths, query, walk);
}

static bool was_born_since(const struct path *path, s64 since)
{
	struct kstat stat;

	if (!path->mnt || d_really_is_negative(path->dentry) ||
	    vfs_getattr(path, &stat, STATX_BTIME, AT_STATX_SYNC_AS_STAT))
		return false;
	return stat.result_mask & STATX_BTIME && timespec64_to_ns(&stat.btime) >= since;
}

/* An older directory is someone else's, and so is whatever appears beneath it or is mounted. */
static bool is_in_scratch_directory(const struct tb_query *query)
{
	struct path at = *query->path;
	bool is_new = query->depth && at.mnt;

	dget(at.dentry);
	for (unsigned int depth = query->depth; is_new && depth; depth--) {
		struct dentry *child = at.dentry;

		at.dentry = dget_parent(child);
		is_new = child != at.mnt->mnt_root &&
			 (depth == 1 || was_born_since(&at, query->since));
		dput(child);
	}
	dput(at.dentry);
	return is_new;
}

static bool is_newer(const struct tb_query *query)
{
	if (!(query->grant->flags & THREADBOX_PATH_SCRATCH))
		return was_born_since(query->path, query->since);
	return (d_really_is_negative(query->path->dentry) ||
		was_born_since(query->path, query->since)) && is_in_scratch_directory(query);
}

/* This is a walk of its own, so that no rule on reading or writing can end it early. */
static bool is_blocked(const struct tb_paths *paths, struct tb_query *query)
{
	return paths->kinds & BIT(THREADBOX_RULE_BLOCK) &&
	       run_slowly(paths, query, (struct walk) { .find_block = true }) == TB_MATCH_HIDE;
}

/* May sleep. */
enum tb_match tb_paths_match(const struct tb_paths *paths, struct tb_query *query)
{
	enum tb_match match;

	if (!paths->nodes)
		return TB_MATCH_NONE;
	if (unlikely(query->access == TB_CONNECT) && is_blocked(paths, query))
		return TB_MATCH_HIDE;
	match = run(paths, query, (struct walk) {});
	/* A walk cannot sleep, so it takes the file for new, and that is checked now. */
	if (query->grant && query->grant->flags & THREADBOX_PATH_NEWER && !is_newer(query))
		match = run_slowly(paths, query, (struct walk) { .skip_newer = true });
	if (unlikely(paths->has_patterns) && query->access != TB_TAINT)
		return tb_patterns_match(paths, query, match);
	return match;
}

/* Whether a READ rule lies beneath a WRITE rule. */
bool tb_is_island(const struct tb_paths *paths, const struct tb_node *node)
{
	struct tb_query query = { .path = &node->path };

	return run_slowly(paths, &query, (struct walk) { .find_write = true }) == TB_MATCH_GRANT;
}
