// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - rules for a file that comes without its mount
 */

/*
 * The hooks for times and extended attributes get a dentry alone, so a walk ends at
 * the root of its filesystem. That filesystem may be mounted beneath a rule, though.
 */

#include <linux/fs.h>
#include <linux/sched/signal.h>

#include "mount_cache.h"
#include "mounts.h"

struct search {
	const struct tb_paths *paths;
	struct tb_query *query;
	enum tb_match sought;
};

static enum tb_purpose purpose_of(const struct tb_query *query, enum tb_match sought)
{
	if (sought == TB_MATCH_HIDE)
		return TB_TO_HIDE;
	switch (query->access) {
	case TB_WRITE:
		return TB_TO_WRITE;
	case TB_CONNECT:
		return TB_TO_CONNECT;
	case TB_TAINT:
		return TB_TO_TAINT;
	default:
		return TB_TO_READ;
	}
}

/* Returns whether the file, as seen through @mnt, gets the answer that is sought from @node. */
static bool gives(const struct search *search, const struct tb_node *node, struct vfsmount *mnt)
{
	const struct path path = { .mnt = mnt, .dentry = search->query->path->dentry };
	struct tb_query mounted = *search->query;

	/* On the rule's own filesystem, the walk has seen where the file really lies. */
	if (search->sought == TB_MATCH_HIDE && node->inode->i_sb == path.dentry->d_sb)
		return false;
	mounted.path = &path;
	mounted.mount_is_a_copy = true;
	if (tb_paths_match(search->paths, &mounted) != search->sought)
		return false;
	search->query->grant = mounted.grant;
	return true;
}

/* A mount shows the file if its top is the file, or one of the directories above it. */
static enum tb_match search_index(const struct search *search, const struct tb_mount_index *index)
{
	struct dentry *dentry = dget(search->query->path->dentry);
	bool is_unseen = index->unseen && index->unseen != dentry->d_sb;
	const struct tb_mount *mount;

	for (;;) {
		struct dentry *child = dentry;

		mount = tb_mounts_at(index, dentry);
		while (mount && !(mount->top == dentry && gives(search, mount->node, mount->mnt)))
			mount = mount->next;
		if (mount || IS_ROOT(dentry))
			break;
		dentry = dget_parent(child);
		dput(child);
	}
	dput(dentry);
	if (mount)
		return search->sought;
	return is_unseen ? TB_MATCH_QUIET : TB_MATCH_NONE;
}

static enum tb_match search_beneath(const struct search *search, const struct tb_node *node)
{
	struct dentry *dentry = search->query->path->dentry;
	struct tb_mount_list list;
	bool found = false;

	if (is_subdir(dentry, node->path.dentry) && gives(search, node, node->path.mnt))
		return search->sought;
	if (tb_mount_list_fill(&list, &node->path))
		return node->inode->i_sb == dentry->d_sb ? TB_MATCH_NONE : TB_MATCH_QUIET;
	for (const struct path *top = list.paths + 1; !found && top->mnt; top++)
		found = is_subdir(dentry, top->dentry) && gives(search, node, top->mnt);
	tb_mount_list_drop(&list);
	return found ? search->sought : TB_MATCH_NONE;
}

/* This gives the answers of an index slowly, and holds one rule's mounts at a time. */
static enum tb_match search_each_rule(const struct search *search, enum tb_purpose purpose)
{
	enum tb_match match = TB_MATCH_NONE;

	for (size_t i = 0; match != search->sought && i < tb_slot_count(search->paths); i++) {
		const struct tb_node *node = &search->paths->nodes[i];

		if (fatal_signal_pending(current))
			return TB_MATCH_QUIET;
		if (tb_node_serves(search->paths, node, purpose))
			match = search_beneath(search, node) ?: match;
		cond_resched();
	}
	return match;
}

/**
 * tb_paths_match_mounted() - ask about a file by way of every mount that shows it beneath a rule
 * @paths: The rules.
 * @query: Its path has no mount.
 * @sought: TB_MATCH_GRANT or TB_MATCH_HIDE.
 *
 * Context: May sleep.
 * Return: @sought if some mount gives it; TB_MATCH_QUIET if there is no telling,
 * as when a rule was made in another namespace; otherwise TB_MATCH_NONE.
 */
enum tb_match tb_paths_match_mounted(const struct tb_paths *paths, struct tb_query *query,
				     enum tb_match sought)
{
	const struct search search = { paths, query, sought };
	enum tb_purpose purpose = purpose_of(query, sought);
	struct tb_mount_index *index = paths->nodes ? tb_mount_cache_get(paths, purpose) : NULL;
	enum tb_match match;

	if (!index)
		return search_each_rule(&search, purpose);
	match = search_index(&search, index);
	tb_mount_index_put(index);
	return match;
}
