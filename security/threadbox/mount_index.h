/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - an index of the mounts that lie beneath rules
 */
#ifndef _SECURITY_THREADBOX_MOUNT_INDEX_H
#define _SECURITY_THREADBOX_MOUNT_INDEX_H

#include <linux/hash.h>
#include <linux/refcount.h>

#include "mount_list.h"

/* All indexes together hold this many lists of mounts, because umount() has to drop them. */
#define TB_LISTS_MAX 256

/**
 * struct tb_mount - a mount beneath a rule, or the one that the rule itself is on
 * @next: Another in the same bucket.
 * @top: The key. The files that lie beneath it lie beneath the rule, by way of @mnt.
 * @mnt: The mount, or a private copy of it.
 * @node: The rule's.
 */
struct tb_mount {
	struct tb_mount *next;
	const struct dentry *top;
	struct vfsmount *mnt;
	const struct tb_node *node;
};

/**
 * struct tb_mount_index - the mounts beneath some rules, as they were at one time
 * @usage: Held by the cache, and by each hook that is reading it.
 * @version: That of the machine's mounts when it was made.
 * @ns: The mount namespace that it was made in. Only ever compared.
 * @buckets: Its hash table.
 * @bits: The table has 2 to this power buckets.
 * @unseen: The filesystem of the rules whose mounts could not be listed, because they belong to
 *	another namespace. NULL if there are none, and an ERR_PTR() if they are on several.
 * @lists: What keeps the mounts alive.
 * @list_count: How many those are.
 * @expiry: When it is too old, in jiffies.
 * @slot: Where the cache has it.
 * @link: Among the cached indexes that have @lists.
 * @arena: Holds all of its memory but this structure.
 * @rcu: A hook finds it in the cache without a lock.
 */
struct tb_mount_index {
	refcount_t usage;
	u64 version;
	const struct mnt_namespace *ns;
	struct tb_mount **buckets;
	u32 bits;
	const struct super_block *unseen;
	struct tb_held_list *lists;
	u32 list_count;
	u64 expiry;
	struct tb_mount_index __rcu **slot;
	struct list_head link;
	struct tb_arena arena;
	struct rcu_head rcu;
};

struct tb_mount_index *tb_mount_index_create(const struct tb_paths *paths, enum tb_purpose purpose);
void tb_mount_index_put(struct tb_mount_index *index);

/* Returns the first mount of the bucket that holds those whose top is @dentry. */
static inline const struct tb_mount *tb_mounts_at(const struct tb_mount_index *index,
						  const struct dentry *dentry)
{
	return index->buckets[hash_ptr(dentry, index->bits)];
}

#endif /* _SECURITY_THREADBOX_MOUNT_INDEX_H */
