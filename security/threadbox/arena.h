/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - memory that is charged to a user, and freed all at once
 */
#ifndef _SECURITY_THREADBOX_ARENA_H
#define _SECURITY_THREADBOX_ARENA_H

#include <linux/types.h>

/**
 * struct tb_arena - the allocations of one object; all zeros is an empty arena
 * @user: Whoever made the first charge, and pays for them all.
 * @charged: The bytes that @user is charged.
 * @blocks: What there is to free.
 */
struct tb_arena {
	struct tb_user *user;
	size_t charged;
	struct tb_block *blocks;
};

int tb_arena_charge(struct tb_arena *arena, size_t bytes);
void *tb_arena_alloc(struct tb_arena *arena, size_t size);
void *tb_arena_copy(struct tb_arena *arena, const void *source, size_t size);
void tb_arena_uncharge(struct tb_arena *arena);
void tb_arena_free(struct tb_arena *arena);

#endif /* _SECURITY_THREADBOX_ARENA_H */
