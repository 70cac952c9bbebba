// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - an index of the mounts that lie beneath rules
 */

#include <linux/fs.h>
#include <linux/nsproxy.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "mount_index.h"

/* An index keeps its mounts in memory. This is about the size of one. */
#define MOUNT_SIZE 512

struct tb_held_list {
	struct tb_held_list *next;
	struct tb_mount_list list;
};

/**
 * struct draft - an index that is being made
 * @index: It has no buckets yet.
 * @mounts: What is to go in them.
 * @count: How many those are.
 * @spare: Room for the next list, or NULL.
 */
struct draft {
	struct tb_mount_index *index;
	struct tb_mount *mounts;
	u32 count;
	struct tb_held_list *spare;
};

static int add_mount(struct draft *draft, const struct tb_node *node, const struct path *top)
{
	struct tb_mount *mount = tb_arena_alloc(&draft->index->arena, sizeof(*mount));

	if (IS_ERR(mount))
		return PTR_ERR(mount);
	*mount = (struct tb_mount) { draft->mounts, top->dentry, top->mnt, node };
	draft->mounts = mount;
	draft->count++;
	return 0;
}

static int add_mounts_beneath(struct draft *draft, const struct tb_node *node)
{
	struct tb_mount_index *index = draft->index;
	struct tb_held_list *held = draft->spare ?: tb_arena_alloc(&index->arena, sizeof(*held));
	const struct super_block *sb = node->inode->i_sb;
	int err;

	if (IS_ERR(held))
		return PTR_ERR(held);
	draft->spare = held;
	err = tb_mount_list_fill(&held->list, &node->path);
	if (err == -EINVAL)
		index->unseen = !index->unseen || index->unseen == sb ? sb : ERR_PTR(-EXDEV);
	if (err)
		return err == -EINVAL ? 0 : err;
	if (!held->list.paths[1].mnt) {
		tb_mount_list_drop(&held->list);
		return 0;
	}
	held->next = index->lists;
	index->lists = held;
	draft->spare = NULL;
	err = ++index->list_count > TB_LISTS_MAX / 4 ? -E2BIG : 0;
	for (const struct path *path = held->list.paths + 1; !err && path->mnt; path++)
		err = add_mount(draft, node, path) ?: tb_arena_charge(&index->arena, MOUNT_SIZE);
	return err;
}

static int fill(struct tb_mount_index *index, const struct tb_paths *paths, enum tb_purpose purpose)
{
	struct draft draft = { .index = index };

	for (size_t i = 0; i < tb_slot_count(paths); i++) {
		const struct tb_node *node = &paths->nodes[i];
		int err;

		if (!tb_node_serves(paths, node, purpose))
			continue;
		err = add_mount(&draft, node, &node->path) ?: add_mounts_beneath(&draft, node);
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
 * Return: A counted index; or an ERR_PTR(), as when it would be too large to keep.
 */
struct tb_mount_index *tb_mount_index_create(const struct tb_paths *paths, enum tb_purpose purpose)
{
	struct tb_mount_index *index = kzalloc(sizeof(*index), GFP_KERNEL_ACCOUNT);
	int err;

	if (!index)
		return ERR_PTR(-ENOMEM);
	refcount_set(&index->usage, 1);
	INIT_LIST_HEAD(&index->link);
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
	for (struct tb_held_list *held = index->lists; held; held = held->next)
		tb_mount_list_drop(&held->list);
	tb_arena_free(&index->arena);
	kfree_rcu(index, rcu);
}
