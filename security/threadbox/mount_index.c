// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - an index of the mounts that lie beneath rules
 */

#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/nsproxy.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "compat.h"
#include "mount_index.h"
#include "path_patterns.h"

/* An index keeps its mounts in memory. This is about the size of one. */
#define MOUNT_SIZE 512

/* The mounts beneath one rule, as the VFS has listed them. */
struct tb_collection {
	struct tb_collection *next;
#ifdef TB_HAVE_COLLECT_PATHS
	typeof(collect_paths(NULL, NULL, 0)) paths;
	struct path few[4];
#else
	struct vfsmount *copies;
#endif
};

/**
 * struct draft - an index that is being made
 * @index: It has no buckets yet.
 * @mounts: What is to go in them.
 * @count: How many those are.
 * @node: The rule whose mounts are being added.
 * @collection: A spare one, or the one for those mounts.
 */
struct draft {
	struct tb_mount_index *index;
	struct tb_mount *mounts;
	u32 count;
	const struct tb_node *node;
	struct tb_collection *collection;
};

static int add_mount(struct draft *draft, struct vfsmount *mnt, const struct dentry *top)
{
	struct tb_mount *mount = tb_arena_alloc(&draft->index->arena, sizeof(*mount));

	if (IS_ERR(mount))
		return PTR_ERR(mount);
	*mount = (struct tb_mount) { draft->mounts, top, mnt, draft->node };
	draft->mounts = mount;
	draft->count++;
	return tb_arena_charge(&draft->index->arena, MOUNT_SIZE);
}

#ifdef TB_HAVE_COLLECT_PATHS
static int collect(struct tb_collection *collection, const struct path *top)
{
	collection->paths = collect_paths(top, collection->few, ARRAY_SIZE(collection->few));
	return PTR_ERR_OR_ZERO(collection->paths);
}

static void drop(struct tb_collection *collection)
{
	drop_collected_paths(collection->paths, collection->few);
}

/* The first path is the rule's own. */
static int add_collected(struct draft *draft)
{
	int err = 0;

	for (const struct path *path = draft->collection->paths + 1; !err && path->mnt; path++)
		err = add_mount(draft, path->mnt, path->dentry);
	return err;
}
#else
static int collect(struct tb_collection *collection, const struct path *top)
{
	collection->copies = collect_mounts(top);
	return PTR_ERR_OR_ZERO(collection->copies);
}

static void drop(struct tb_collection *collection)
{
	drop_collected_mounts(collection->copies);
}

static int add_copy(struct vfsmount *mnt, void *argument)
{
	struct draft *draft = argument;

	return mnt == draft->collection->copies ? 0 : add_mount(draft, mnt, mnt->mnt_root);
}

static int add_collected(struct draft *draft)
{
	return iterate_mounts(add_copy, draft, draft->collection->copies);
}
#endif

static int add_mounts_beneath(struct draft *draft)
{
	const struct super_block *sb = draft->node->inode->i_sb;
	struct tb_mount_index *index = draft->index;
	u32 count_before = draft->count;
	int err;

	if (!draft->collection)
		draft->collection = tb_arena_alloc(&index->arena, sizeof(*draft->collection));
	err = PTR_ERR_OR_ZERO(draft->collection) ?: collect(draft->collection, &draft->node->path);
	if (err == -EINVAL) {
		index->unseen = !index->unseen || index->unseen == sb ? sb : ERR_PTR(-EXDEV);
		return 0;
	}
	if (err)
		return err;
	err = add_collected(draft);
	if (draft->count == count_before) {
		drop(draft->collection);
		return err;
	}
	draft->collection->next = index->collections;
	index->collections = draft->collection;
	draft->collection = NULL;
	return err;
}

static bool serves(const struct tb_paths *paths, const struct tb_node *node,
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

static int fill(struct tb_mount_index *index, const struct tb_paths *paths, enum tb_purpose purpose)
{
	struct draft draft = { .index = index };

	for (size_t i = 0; i < tb_slot_count(paths); i++) {
		const struct tb_node *node = &paths->nodes[i];
		int err;

		if (!serves(paths, node, purpose))
			continue;
		draft.node = node;
		err = add_mount(&draft, node->path.mnt, node->path.dentry) ?:
		      add_mounts_beneath(&draft);
		if (err || fatal_signal_pending(current))
			return err ?: -EINTR;
		cond_resched();
	}
	index->bits = order_base_2(draft.count + 1) + 1;
	index->buckets = tb_arena_alloc(&index->arena, BIT(index->bits) * sizeof(*index->buckets));
	if (IS_ERR(index->buckets))
		return PTR_ERR(index->buckets);
	while (draft.mounts) {
		struct tb_mount *mount = draft.mounts;
		struct tb_mount **bucket = &index->buckets[hash_ptr(mount->top, index->bits)];

		draft.mounts = mount->next;
		mount->next = *bucket;
		*bucket = mount;
	}
	return 0;
}

/**
 * tb_mount_index_create() - list the mounts beneath the rules that serve a purpose
 * @paths: The rules, which must outlast every look-up in the index.
 * @purpose: Which of them count.
 *
 * Context: May sleep. It takes the lock of the mount namespaces once for each such rule.
 * Return: A counted index, or an ERR_PTR().
 */
struct tb_mount_index *tb_mount_index_create(const struct tb_paths *paths, enum tb_purpose purpose)
{
	struct tb_mount_index *index = kzalloc(sizeof(*index), GFP_KERNEL_ACCOUNT);
	int err;

	if (!index)
		return ERR_PTR(-ENOMEM);
	refcount_set(&index->usage, 1);
	index->ns = current->nsproxy->mnt_ns;
	err = fill(index, paths, purpose);
	if (!err)
		return index;
	tb_mount_index_put(index);
	return ERR_PTR(err);
}

/**
 * tb_mount_index_put() - give back a reference to an index
 * @index: The index.
 *
 * Context: May sleep.
 */
void tb_mount_index_put(struct tb_mount_index *index)
{
	if (!refcount_dec_and_test(&index->usage))
		return;
	for (struct tb_collection *each = index->collections; each; each = each->next)
		drop(each);
	tb_arena_free(&index->arena);
	kfree_rcu(index, rcu);
}
