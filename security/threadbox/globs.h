/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - finding the globs that match a name
 */
#ifndef _SECURITY_THREADBOX_GLOBS_H
#define _SECURITY_THREADBOX_GLOBS_H

#include "trie.h"

/* A hook may hold a directory's lock, so it gives up after this many steps of matching. */
#define TB_GLOB_BUDGET	BIT(24)

/**
 * struct tb_glob - a member of a set of globs, which is a struct tb_trie
 * @next: Another glob that the set keeps under the same string.
 * @text: What a name has to match.
 * @steps: The most that matching it takes for each byte of a name.
 * @is_literal: Each character of @text stands for itself.
 */
struct tb_glob {
	struct tb_glob *next;
	const char *text;
	u32 steps;
	bool is_literal;
};

/**
 * struct tb_glob_search - how far tb_globs_next() has got
 * @set: The globs.
 * @name: What they have to match.
 * @spent: Counts the steps against TB_GLOB_BUDGET. Several searches may share it.
 * @start: Where in @name the part that is being looked up starts.
 * @end: Where it ends.
 * @entry: The entry of @set for that part.
 * @candidate: The next glob of @entry to try.
 */
struct tb_glob_search {
	const struct tb_trie *set;
	const char *name;
	u32 *spent;
	const char *start;
	const char *end;
	const struct tb_trie *entry;
	const struct tb_glob *candidate;
};

int tb_globs_add(struct tb_trie *set, struct tb_glob *glob, struct tb_arena *arena);
const struct tb_glob *tb_globs_next(struct tb_glob_search *search);

static inline struct tb_glob_search tb_globs_search(const struct tb_trie *set, const char *name,
						    u32 *spent)
{
	return (struct tb_glob_search) { set, name, spent, name, name, set, set->value };
}

#endif /* _SECURITY_THREADBOX_GLOBS_H */
