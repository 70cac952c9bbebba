/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the path rules of a policy
 */
#ifndef _SECURITY_THREADBOX_PATH_RULES_H
#define _SECURITY_THREADBOX_PATH_RULES_H

#include <linux/hash.h>
#include <linux/path.h>
#include <uapi/linux/threadbox.h>

#include "arena.h"

#define TB_READ		THREADBOX_ACCESS_READ
#define TB_LIST		THREADBOX_ACCESS_LIST
#define TB_WRITE	THREADBOX_ACCESS_WRITE
#define TB_EXECUTE	THREADBOX_ACCESS_EXECUTE
#define TB_CONNECT	THREADBOX_ACCESS_CONNECT
#define TB_BIND		THREADBOX_ACCESS_BIND
/* Not for user space: a TAINT rule is kept as a grant of this. */
#define TB_TAINT	BIT(31)

/**
 * struct tb_node - all the rules on one file or directory
 * @inode: The key, which every bind mount and hard link shares. NULL in a free slot.
 * @path: Keeps @inode alive.
 * @grants: Its GRANT, QUIET, BLOCK and TAINT rules, or NULL.
 * @patterns: Its READ and HIDE rules on names beneath it, or NULL.
 * @kind: THREADBOX_RULE_READ, WRITE or HIDE, or 0.
 * @guard: It takes away what an outer rule or a promise gives.
 * @blocks: One of @grants is a BLOCK rule.
 * @named: It is among the names of its table.
 */
struct tb_node {
	const struct inode *inode;
	struct path path;
	struct tb_grants *grants;
	struct tb_patterns *patterns;
	u8 kind;
	bool guard;
	bool blocks;
	bool named;
};

/**
 * struct tb_paths - a hash table of nodes, at most half full
 * @nodes: NULL if there are no rules.
 * @bits: The table has 2 to this power slots.
 * @count: Slots in use.
 * @kinds: A bit for each THREADBOX_RULE_* that it has.
 * @granted: Every access that some GRANT rule names.
 * @losable: Every promise that some TAINT rule names.
 * @guards: The nodes that are guards, or have patterns that are.
 * @guard_count: Entries at @guards.
 * @has_patterns: Some node has patterns.
 * @names: The nodes that have BY_NAME rules, under the paths that they had at first; or NULL.
 * @mounts: What is known of the mounts beneath the nodes. This alone can change.
 */
struct tb_paths {
	struct tb_node *nodes;
	u32 bits;
	u32 count;
	u32 kinds;
	u32 granted;
	u32 losable;
	struct tb_node **guards;
	u32 guard_count;
	bool has_patterns;
	struct tb_trie *names;
	struct tb_mount_cache *mounts;
};

int tb_paths_compile(struct tb_paths *paths, struct threadbox_policy_attr *attr,
		     struct tb_arena *arena);
void tb_paths_release(struct tb_paths *paths);
bool tb_paths_equal(const struct tb_paths *a, const struct tb_paths *b);
bool tb_paths_guard_within(const struct tb_paths *paths, struct dentry *dentry);

static inline size_t tb_slot_count(const struct tb_paths *paths)
{
	return paths->nodes ? BIT(paths->bits) : 0;
}

/* Returns the node for @inode, or the free slot where it would go. */
static inline struct tb_node *tb_paths_slot(const struct tb_paths *paths, const struct inode *inode)
{
	u32 index = hash_ptr(inode, paths->bits);

	while (paths->nodes[index].inode && paths->nodes[index].inode != inode)
		index = (index + 1) & (BIT(paths->bits) - 1);
	return &paths->nodes[index];
}

#endif /* _SECURITY_THREADBOX_PATH_RULES_H */
