// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - listing the mounts beneath a rule
 */

#include <linux/fs.h>
#include <linux/slab.h>

#include "compat.h"
#include "mount_list.h"
#include "path_patterns.h"

#ifndef TB_HAVE_COLLECT_PATHS
#include <../fs/mount.h>

struct cursor {
	struct path *paths;
	size_t count;
	size_t room;
};

static int note_mount(struct vfsmount *mnt, void *argument)
{
	struct cursor *cursor = argument;

	if (cursor->count < cursor->room) {
		cursor->paths[cursor->count].mnt = mntget(mnt);
		cursor->paths[cursor->count].dentry = mnt->mnt_root;
	}
	cursor->count++;
	return 0;
}

/* Removing a mount point takes the mounts on it out of a private copy too, at any time. */
static void note_mounts(struct vfsmount *copy, struct cursor *cursor)
{
	cursor->count = 0;
	read_seqlock_excl(&mount_lock);
	iterate_mounts(note_mount, cursor, copy);
	read_sequnlock_excl(&mount_lock);
}

/* This kernel offers only a private copy of the mounts, whose root is the first of the paths. */
static struct path *collect_copies(const struct path *top)
{
	struct vfsmount *copy = collect_mounts(top);
	struct cursor cursor = {};

	if (IS_ERR(copy))
		return ERR_CAST(copy);
	note_mounts(copy, &cursor);
	cursor.room = cursor.count;
	cursor.paths = kvcalloc(cursor.room + 1, sizeof(*cursor.paths), GFP_KERNEL_ACCOUNT);
	if (!cursor.paths) {
		drop_collected_mounts(copy);
		return ERR_PTR(-ENOMEM);
	}
	note_mounts(copy, &cursor);
	return cursor.paths;
}

static void drop_copies(struct path *paths)
{
	drop_collected_mounts(paths->mnt);
	for (const struct path *path = paths; path->mnt; path++)
		mntput(path->mnt);
	kvfree(paths);
}
#endif

/**
 * tb_mount_list_fill() - list the mounts beneath a directory
 * @list: Receives them. It needs tb_mount_list_drop() if this succeeds.
 * @top: The directory.
 *
 * Context: May sleep. It takes the lock of the mount namespaces.
 * Return: 0, -ENOMEM, or -EINVAL if @top is not in the caller's mount namespace.
 */
int tb_mount_list_fill(struct tb_mount_list *list, const struct path *top)
{
#ifdef TB_HAVE_COLLECT_PATHS
	list->paths = (struct path *)collect_paths(top, list->few, ARRAY_SIZE(list->few));
#else
	list->paths = collect_copies(top);
#endif
	return PTR_ERR_OR_ZERO(list->paths);
}

/**
 * tb_mount_list_drop() - let go of the mounts of a list
 * @list: The list.
 *
 * Context: May sleep.
 */
void tb_mount_list_drop(struct tb_mount_list *list)
{
#ifdef TB_HAVE_COLLECT_PATHS
	drop_collected_paths(list->paths, list->few);
#else
	drop_copies(list->paths);
#endif
}

/**
 * tb_node_serves() - ask whether the mounts beneath a node matter for a purpose
 * @paths: The rules.
 * @node: One of their slots, which may be free.
 * @purpose: The purpose.
 *
 * Return: true if it is a directory with a rule that could serve it.
 */
bool tb_node_serves(const struct tb_paths *paths, const struct tb_node *node,
		    enum tb_purpose purpose)
{
	u32 granted = node->grants ? paths->granted : 0;

	if (!node->inode || !S_ISDIR(node->inode->i_mode))
		return false;
	switch (purpose) {
	case TB_TO_HIDE:
		return node->kind == THREADBOX_RULE_HIDE ||
		       tb_patterns_have(node, THREADBOX_RULE_HIDE);
	case TB_TO_READ:
		return node->kind == THREADBOX_RULE_READ || node->kind == THREADBOX_RULE_WRITE ||
		       granted & (TB_READ | TB_LIST) || tb_patterns_have(node, THREADBOX_RULE_READ);
	case TB_TO_WRITE:
		return node->kind == THREADBOX_RULE_WRITE || granted & TB_WRITE;
	case TB_TO_CONNECT:
		return granted & TB_CONNECT;
	default:
		return node->grants;
	}
}
