// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - rules for a file that comes without its mount
 */

/*
 * The hooks for times and extended attributes get a dentry alone, so a walk ends at
 * the root of its filesystem. That filesystem may be mounted beneath a rule, though.
 */

#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/sched/signal.h>

#include "compat.h"
#include "mounts.h"
#include "path_patterns.h"

struct search {
	const struct tb_paths *paths;
	struct tb_query *query;
	enum tb_match sought;
};

static int try_mount(struct vfsmount *mnt, void *argument)
{
	const struct search *search = argument;
	struct tb_query query = *search->query;
	const struct path path = { .mnt = mnt, .dentry = query.path->dentry };

	query.path = &path;
	query.mount_is_a_copy = true;
	if (mnt->mnt_sb != path.dentry->d_sb || !is_subdir(path.dentry, mnt->mnt_root) ||
	    tb_paths_match(search->paths, &query) != search->sought)
		return false;
	search->query->grant = query.grant;
	return true;
}

/* Returns whether a mount beneath @top gives the answer that is sought, or a negative errno. */
static int search_beneath(const struct path *top, struct search *search)
{
#ifdef TB_HAVE_COLLECT_PATHS
	struct path few[8];
	__auto_type mounts = collect_paths(top, few, ARRAY_SIZE(few));
	int found = false;

	if (IS_ERR(mounts))
		return PTR_ERR(mounts);
	for (size_t i = 0; !found && mounts[i].mnt; i++)
		found = try_mount(mounts[i].mnt, search);
	drop_collected_paths(mounts, few);
#else
	struct vfsmount *mounts = collect_mounts(top);
	int found;

	if (IS_ERR(mounts))
		return PTR_ERR(mounts);
	found = iterate_mounts(try_mount, search, mounts);
	drop_collected_mounts(mounts);
#endif
	return found;
}

static bool could_answer(const struct tb_node *node, const struct search *search)
{
	if (!node->inode || !S_ISDIR(node->inode->i_mode))
		return false;
	/* On the rule's own filesystem, the walk has seen where the file really lies. */
	if (search->sought == TB_MATCH_HIDE)
		return (node->kind == THREADBOX_RULE_HIDE ||
			tb_patterns_have(node, THREADBOX_RULE_HIDE)) &&
		       node->inode->i_sb != search->query->path->dentry->d_sb;
	if (search->query->access == TB_TAINT)
		return node->grants;
	if (node->grants && search->paths->granted & search->query->access)
		return true;
	if (search->query->access == TB_READ && tb_patterns_have(node, THREADBOX_RULE_READ))
		return true;
	return node->kind == THREADBOX_RULE_WRITE ||
	       (node->kind == THREADBOX_RULE_READ && search->query->access == TB_READ);
}

/**
 * tb_paths_match_mounted() - ask about a file by way of every mount beneath a rule
 * @paths: The rules.
 * @query: Its path has no mount.
 * @sought: TB_MATCH_GRANT or TB_MATCH_HIDE.
 *
 * Slow, and may sleep.
 *
 * Return: @sought if some mount gives it; TB_MATCH_QUIET if there is no telling,
 * as when a rule was made in another namespace; otherwise TB_MATCH_NONE.
 */
enum tb_match tb_paths_match_mounted(const struct tb_paths *paths, struct tb_query *query,
				     enum tb_match sought)
{
	struct search search = { .paths = paths, .query = query, .sought = sought };
	enum tb_match match = TB_MATCH_NONE;

	for (size_t i = 0; i < tb_slot_count(paths); i++) {
		const struct tb_node *node = &paths->nodes[i];
		int found;

		cond_resched();
		if (fatal_signal_pending(current))
			return TB_MATCH_QUIET;
		/* Not path_has_submounts() first: it walks the dentry cache under a global lock. */
		if (!could_answer(node, &search))
			continue;
		found = search_beneath(&node->path, &search);
		if (found > 0)
			return sought;
		if (found < 0 && node->inode->i_sb != query->path->dentry->d_sb)
			match = TB_MATCH_QUIET;
	}
	return match;
}
