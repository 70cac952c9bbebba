/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - a table of strings that is searched byte by byte
 */
#ifndef _SECURITY_THREADBOX_TRIE_H
#define _SECURITY_THREADBOX_TRIE_H

#include "arena.h"

/**
 * struct tb_trie - a string that is in the table, or begins one that is; all zeros is a new table
 * @longer: The strings that have one more byte.
 * @siblings: The strings that differ only in @byte. They form a binary tree, in which each level
 *	is told apart by one more bit of the byte, so that no search takes more than nine steps.
 * @value: What the table holds for this string, or NULL.
 * @byte: The string's last byte.
 */
struct tb_trie {
	struct tb_trie *longer;
	struct tb_trie *siblings[2];
	void *value;
	u8 byte;
};

struct tb_trie *tb_trie_add(struct tb_trie *trie, const char *text, size_t size,
			    struct tb_arena *arena);

static inline bool tb_trie_is_empty(const struct tb_trie *trie)
{
	return !trie->longer && !trie->value;
}

/* Returns the entry for the string of @trie followed by @byte, or NULL. */
static inline const struct tb_trie *tb_trie_step(const struct tb_trie *trie, u8 byte)
{
	u8 bits = byte;

	for (trie = trie->longer; trie && trie->byte != byte; bits >>= 1)
		trie = trie->siblings[bits & 1];
	return trie;
}

#endif /* _SECURITY_THREADBOX_TRIE_H */
