// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - a table of strings that is searched byte by byte
 */

#include <linux/err.h>

#include "trie.h"

/* Returns the link at which tb_trie_step() finds @byte, or would. */
static struct tb_trie **link_for(struct tb_trie *trie, u8 byte)
{
	struct tb_trie **link = &trie->longer;

	for (u8 bits = byte; *link && (*link)->byte != byte; bits >>= 1)
		link = &(*link)->siblings[bits & 1];
	return link;
}

/**
 * tb_trie_add() - find the entry for a string, and make it if there is none
 * @trie: The table.
 * @text: The string, which may hold NULs.
 * @size: The bytes at @text.
 * @arena: Holds the table's memory.
 *
 * Context: May sleep.
 * Return: The entry, or an ERR_PTR() of tb_arena_alloc().
 */
struct tb_trie *tb_trie_add(struct tb_trie *trie, const char *text, size_t size,
			    struct tb_arena *arena)
{
	struct tb_trie *fresh = NULL;

	for (size_t i = 0; i < size; i++) {
		struct tb_trie **link = link_for(trie, text[i]);

		if (!*link) {
			/* From the first byte that is new, each byte needs an entry. */
			fresh = fresh ? fresh + 1 :
					tb_arena_alloc(arena, (size - i) * sizeof(*fresh));
			if (IS_ERR(fresh))
				return fresh;
			fresh->byte = text[i];
			*link = fresh;
		}
		trie = *link;
	}
	return trie;
}
