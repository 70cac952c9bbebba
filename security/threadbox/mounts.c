// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - rules for a file that comes without its mount
 */

/*
 * The hooks for times and extended attributes get a dentry alone, so a walk ends at
 * the root of its filesystem. That filesystem may be mounted beneath a rule, though.
 */

#include <linux/fs.h>

#include "mount_cache.h"
#include "mounts.h"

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

static bool gives(const struct tb_mount *mount, const struct tb_paths *paths,
		  struct tb_query *query, enum tb_match sought)
{
	const struct path path = { .mnt = mount->mnt, .dentry = query->path->dentry };
	struct tb_query mounted = *query;

	/* On the rule's own filesystem, the walk has seen where the file really lies. */
	if (sought == TB_MATCH_HIDE && mount->node->inode->i_sb == path.dentry->d_sb)
		return false;
	mounted.path = &path;
	mounted.mount_is_a_copy = true;
	if (tb_paths_match(paths, &mounted) != sought)
		return false;
	query->grant = mounted.grant;
	return true;
}

/* A mount shows the file if its top is the file, or one of the directories above it. */
static bool any_gives(const struct tb_mount_index *index, const struct tb_paths *paths,
		      struct tb_query *query, enum tb_match sought)
{
	struct dentry *dentry = dget(query->path->dentry);

	for (;;) {
		const struct tb_mount *mount = tb_mounts_at(index, dentry);
		struct dentry *child = dentry;

		while (mount && !(mount->top == dentry && gives(mount, paths, query, sought)))
			mount = mount->next;
		if (mount || IS_ROOT(dentry)) {
			dput(dentry);
			return mount;
		}
		dentry = dget_parent(child);
		dput(child);
	}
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
	struct tb_mount_index *index;
	enum tb_match match = TB_MATCH_NONE;

	if (!paths->nodes)
		return TB_MATCH_NONE;
	index = tb_mount_cache_get(paths, purpose_of(query, sought));
	if (IS_ERR(index))
		return TB_MATCH_QUIET;
	if (any_gives(index, paths, query, sought))
		match = sought;
	else if (index->unseen && index->unseen != query->path->dentry->d_sb)
		match = TB_MATCH_QUIET;
	tb_mount_index_put(index);
	return match;
}
