// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the GRANT, QUIET, BLOCK and TAINT rules on one file or directory
 */

#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/uaccess.h>

#include "path_grants.h"

/* This leaves room to escape every byte of a name. */
#define PATTERN_SIZE	(2 * NAME_MAX + 1)
/* Asking for one birth time counts as this many steps of TB_GLOB_BUDGET. */
#define BIRTH_TIME_STEPS 256

/**
 * tb_grants_add() - give a node a rule
 * @node: The node.
 * @rule: A valid GRANT, QUIET, BLOCK or TAINT rule. Its pattern is in user memory.
 * @order: Its index among the rules of its policy.
 * @arena: Holds the policy's memory.
 *
 * Context: May sleep.
 * Return: 0, or a negative errno.
 */
int tb_grants_add(struct tb_node *node, const struct threadbox_path_rule *rule, u32 order,
		  struct tb_arena *arena)
{
	struct tb_grants *grants = node->grants ?: tb_arena_alloc(arena, sizeof(*grants));
	struct tb_grant *grant, **list;
	char pattern[PATTERN_SIZE];
	long length = 0;

	if (IS_ERR(grants))
		return PTR_ERR(grants);
	node->grants = grants;
	if (rule->pattern) {
		length = strncpy_from_user(pattern, u64_to_user_ptr(rule->pattern), PATTERN_SIZE);
		if (length <= 0 || length == PATTERN_SIZE)
			return length < 0 ? length : -EINVAL;
	}
	grant = tb_arena_alloc(arena, struct_size(grant, pattern, length + 1));
	if (IS_ERR(grant))
		return PTR_ERR(grant);
	grant->order = order;
	grant->flags = rule->flags & ~THREADBOX_PATH_OPTIONAL;
	grant->access = rule->access ?: TB_TAINT;
	grant->when = rule->when;
	grant->error = rule->error;
	grant->blocks = rule->kind == THREADBOX_RULE_BLOCK;
	grant->glob.text = memcpy(grant->pattern, pattern, length);
	list = length ? &grants->patterned : &grants->plain;
	grant->next = *list;
	*list = grant;
	return length ? tb_globs_add(&grants->globs, &grant->glob, arena) : 0;
}

static bool lists_equal(const struct tb_grant *a, const struct tb_grant *b)
{
	for (; a && b; a = a->next, b = b->next)
		if (a->flags != b->flags || a->access != b->access || a->when != b->when ||
		    a->error != b->error || a->blocks != b->blocks ||
		    strcmp(a->pattern, b->pattern))
			return false;
	return a == b;
}

/**
 * tb_grants_equal() - compare the rules of two nodes
 * @a: Those of one node, or NULL.
 * @b: Those of the other, or NULL.
 *
 * Return: true if they are the same rules.
 */
bool tb_grants_equal(const struct tb_grants *a, const struct tb_grants *b)
{
	if (!a || !b)
		return a == b;
	return lists_equal(a->plain, b->plain) && lists_equal(a->patterned, b->patterned);
}

static bool was_born_since(const struct path *path, s64 since)
{
	/* SMB and NTFS round times down to 100 ns, which can be to just before @since. */
	u32 rounding = min(path->dentry->d_sb->s_time_gran, 100U) - 1;
	struct kstat stat;

	if (!path->mnt || d_really_is_negative(path->dentry) ||
	    vfs_getattr(path, &stat, STATX_BTIME, AT_STATX_SYNC_AS_STAT))
		return false;
	return stat.result_mask & STATX_BTIME && timespec64_to_ns(&stat.btime) + rounding >= since;
}

/* An older directory is someone else's, and so is whatever appears beneath it or is mounted. */
static bool is_in_scratch_directory(const struct tb_query *query, unsigned int depth)
{
	struct path at = *query->path;
	bool is_new = depth && at.mnt;

	dget(at.dentry);
	for (; is_new && depth; depth--) {
		struct dentry *child = at.dentry;

		at.dentry = dget_parent(child);
		is_new = child != at.mnt->mnt_root &&
			 (depth == 1 || was_born_since(&at, query->since));
		dput(child);
	}
	dput(at.dentry);
	return is_new;
}

static bool is_newer(const struct tb_grant *grant, const struct tb_query *query,
		     struct tb_place *place)
{
	if (place->spent > TB_GLOB_BUDGET)
		return false;
	place->spent += BIRTH_TIME_STEPS *
			min_t(u32, place->depth + 1, TB_GLOB_BUDGET / BIRTH_TIME_STEPS);
	if (!(grant->flags & THREADBOX_PATH_SCRATCH))
		return was_born_since(query->path, query->since);
	return (d_really_is_negative(query->path->dentry) ||
		was_born_since(query->path, query->since)) &&
	       is_in_scratch_directory(query, place->depth);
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

/* Whether @grant answers @query, given that its pattern matches. */
static bool applies(const struct tb_grant *grant, const struct tb_query *query,
		    struct tb_place *place)
{
	if ((grant->when && !(grant->when & query->conditions)) || place->flags & ~grant->flags)
		return false;
	if (grant->flags & THREADBOX_PATH_SHALLOW && place->depth + query->for_contents != 1)
		return false;
	return grants_access(grant, query) &&
	       (!(grant->flags & THREADBOX_PATH_NEWER) || is_newer(grant, query, place));
}

/* Returns true if @grant is a GRANT rule that applies. Of the QUIET rules, the first one counts. */
static bool consider(const struct tb_grant *grant, const struct tb_query *query,
		     struct tb_place *place, const struct tb_grant **best)
{
	if (grant->blocks || !applies(grant, query, place))
		return false;
	if (!grant->error || !*best || grant->order < (*best)->order)
		*best = grant;
	return !grant->error;
}

static const struct tb_grant *next_match(struct tb_glob_search *search)
{
	const struct tb_glob *glob = tb_globs_next(search);

	return glob ? container_of(glob, struct tb_grant, glob) : NULL;
}

/**
 * tb_grants_find() - find the GRANT, QUIET or TAINT rule that answers a query
 * @grants: The rules of a node.
 * @query: What is asked.
 * @place: Where the file lies. It needs a name only if some rule has a pattern.
 *
 * Context: May sleep.
 * Return: A rule that grants, or else a QUIET rule, or NULL.
 */
const struct tb_grant *tb_grants_find(const struct tb_grants *grants, const struct tb_query *query,
				      struct tb_place *place)
{
	const struct tb_grant *grant, *best = NULL;
	struct tb_glob_search search;

	for (grant = grants->plain; grant; grant = grant->next)
		if (consider(grant, query, place, &best))
			return best;
	if (query->for_contents) {
		grant = grants->patterned;
		while (grant && !consider(grant, query, place, &best))
			grant = grant->next;
		return best;
	}
	/* A directory named x.py must not pass for readable, or it could be moved anywhere. */
	if (!grants->patterned || (query->access == TB_READ && d_is_dir(query->path->dentry)))
		return best;
	search = tb_globs_search(&grants->globs, place->name, &place->spent);
	while ((grant = next_match(&search)))
		if (consider(grant, query, place, &best))
			break;
	return best;
}

/* BLOCK wins a tie. */
static enum tb_match weigh(enum tb_match match, const struct tb_grant *grant,
			   const struct tb_query *query, struct tb_place *place)
{
	if (match == TB_MATCH_HIDE || !applies(grant, query, place))
		return match;
	return grant->blocks ? TB_MATCH_HIDE : TB_MATCH_GRANT;
}

/**
 * tb_grants_block() - find whether a node blocks connecting to a file
 * @grants: The rules of the node.
 * @query: What is asked.
 * @place: Where the file lies. It needs a name only if some rule has a pattern.
 *
 * A rule on one name beats a rule on the whole directory.
 *
 * Context: May sleep.
 * Return: TB_MATCH_HIDE if a BLOCK rule decides, TB_MATCH_GRANT if another does, or TB_MATCH_NONE.
 */
enum tb_match tb_grants_block(const struct tb_grants *grants, const struct tb_query *query,
			      struct tb_place *place)
{
	enum tb_match match = TB_MATCH_NONE;
	const struct tb_grant *grant;

	if (grants->patterned) {
		struct tb_glob_search search =
			tb_globs_search(&grants->globs, place->name, &place->spent);

		while ((grant = next_match(&search)))
			match = weigh(match, grant, query, place);
		/* A BLOCK rule may be among those that were not tried. */
		if (place->spent > TB_GLOB_BUDGET)
			return TB_MATCH_HIDE;
		if (match != TB_MATCH_NONE)
			return match;
	}
	for (grant = grants->plain; grant; grant = grant->next)
		match = weigh(match, grant, query, place);
	return match;
}

static bool list_writes(const struct tb_grant *grant, u32 conditions)
{
	for (; grant; grant = grant->next)
		if (grant->access & TB_WRITE && !grant->error &&
		    (!grant->when || grant->when & conditions))
			return true;
	return false;
}

/**
 * tb_grants_write() - ask whether a node grants writing to any file at all
 * @grants: The rules of the node, or NULL.
 * @conditions: What a rule's "when" is tested against.
 *
 * Return: true if it does.
 */
bool tb_grants_write(const struct tb_grants *grants, u32 conditions)
{
	return grants && (list_writes(grants->plain, conditions) ||
			  list_writes(grants->patterned, conditions));
}
