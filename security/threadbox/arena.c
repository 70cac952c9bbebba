// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - memory that is charged to a user, and freed all at once
 */

#include <linux/err.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "arena.h"
#include "users.h"

struct tb_block {
	struct tb_block *next;
	u8 bytes[] __aligned(8);
};

/**
 * tb_arena_charge() - charge for memory that the arena's object keeps alive
 * @arena: The arena.
 * @bytes: How much.
 *
 * Context: May sleep.
 * Return: 0, -ENOMEM, or -EDQUOT if the user would hold more than their bound.
 */
int tb_arena_charge(struct tb_arena *arena, size_t bytes)
{
	if (!arena->user)
		arena->user = tb_user_get(GFP_KERNEL);
	if (!arena->user)
		return -ENOMEM;
	if (!tb_user_charge(arena->user, bytes))
		return -EDQUOT;
	arena->charged += bytes;
	return 0;
}

/**
 * tb_arena_alloc() - get zeroed memory that lasts until tb_arena_free()
 * @arena: The arena.
 * @size: In bytes.
 *
 * Context: May sleep.
 * Return: The memory, or an ERR_PTR() of what tb_arena_charge() can return.
 */
void *tb_arena_alloc(struct tb_arena *arena, size_t size)
{
	struct tb_block *block;
	int err;

	size = struct_size(block, bytes, size);
	err = tb_arena_charge(arena, kmalloc_size_roundup(size));
	if (err)
		return ERR_PTR(err);
	block = kvzalloc(size, GFP_KERNEL_ACCOUNT);
	if (!block)
		return ERR_PTR(-ENOMEM);
	block->next = arena->blocks;
	arena->blocks = block;
	return block->bytes;
}

/**
 * tb_arena_copy() - like tb_arena_alloc(), but fill the memory
 * @arena: The arena.
 * @source: What to fill it with.
 * @size: The bytes at @source.
 *
 * Return: The copy, or an ERR_PTR().
 */
void *tb_arena_copy(struct tb_arena *arena, const void *source, size_t size)
{
	void *copy = tb_arena_alloc(arena, size);

	return IS_ERR(copy) ? copy : memcpy(copy, source, size);
}

/**
 * tb_arena_uncharge() - stop charging for an arena that is about to be freed, in any context
 * @arena: The arena.
 */
void tb_arena_uncharge(struct tb_arena *arena)
{
	if (!arena->user)
		return;
	tb_user_uncharge(arena->user, arena->charged);
	tb_user_put(arena->user);
	arena->user = NULL;
	arena->charged = 0;
}

/**
 * tb_arena_free() - free and uncharge everything in an arena
 * @arena: The arena, which is empty afterwards.
 *
 * Context: May sleep.
 */
void tb_arena_free(struct tb_arena *arena)
{
	tb_arena_uncharge(arena);
	while (arena->blocks) {
		struct tb_block *block = arena->blocks;

		arena->blocks = block->next;
		kvfree(block);
		cond_resched();
	}
}
