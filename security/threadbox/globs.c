// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - finding the globs that match a name
 */

/*
 * A name can match a glob only if it holds the glob's longest run of plain characters. So a set
 * keeps each glob under that run, and a search looks up each part of the name. It costs by the
 * length of the name and by the globs whose run is in it, however many others there are.
 */

#include <linux/err.h>
#include <linux/glob.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "globs.h"

/* Returns what follows the special character at @text, and all that may belong with it. */
static const char *skip_special(const char *text)
{
	if (*text == '[')
		return (strrchr(text, ']') ?: text) + 1;
	return text + 1 + (*text == '\\' && text[1]);
}

static size_t find_longest_run(const char *text, const char **run)
{
	size_t longest = 0;

	for (*run = text; *text;) {
		size_t size = strcspn(text, "*?[\\");

		if (size > longest) {
			longest = size;
			*run = text;
		}
		text = size ? text + size : skip_special(text);
	}
	return longest;
}

/* From each byte of a name, glob_match() may read all the glob, and again for each unclosed "[". */
static u32 count_steps(const char *text)
{
	u32 readings = 1;

	for (const char *rest = strrchr(text, ']') ?: text; *rest; rest++)
		readings += *rest == '[';
	return readings * strlen(text);
}

/**
 * tb_globs_add() - put a glob in a set
 * @set: The set.
 * @glob: Must last as long as @set.
 * @arena: Holds the set's memory.
 *
 * Context: May sleep.
 * Return: 0, or an error of tb_arena_charge().
 */
int tb_globs_add(struct tb_trie *set, struct tb_glob *glob, struct tb_arena *arena)
{
	const char *run;
	size_t size = find_longest_run(glob->text, &run);
	struct tb_trie *entry = tb_trie_add(set, run, size, arena);

	if (IS_ERR(entry))
		return PTR_ERR(entry);
	glob->steps = count_steps(glob->text);
	glob->next = entry->value;
	entry->value = glob;
	return 0;
}

/* Moves on to the next part of the name that has globs under it. Returns false at the end. */
static bool find_candidates(struct tb_glob_search *search)
{
	const char *start = search->start, *end = search->end;
	const struct tb_trie *entry = search->entry;

	while (*start) {
		entry = *end ? tb_trie_step(entry, *end++) : NULL;
		if (!entry) {
			*search->spent += end - start;
			end = ++start;
			entry = search->set;
		} else if (entry->value) {
			search->start = start;
			search->end = end;
			search->entry = entry;
			search->candidate = entry->value;
			return true;
		}
	}
	return false;
}

/**
 * tb_globs_next() - find another glob that matches
 * @search: From tb_globs_search().
 *
 * The globs come in no order, and one may come more than once.
 *
 * Context: May sleep.
 * Return: The glob; or NULL if there is no other, or if more than TB_GLOB_BUDGET is spent.
 */
const struct tb_glob *tb_globs_next(struct tb_glob_search *search)
{
	while (*search->spent <= TB_GLOB_BUDGET && (search->candidate || find_candidates(search))) {
		const struct tb_glob *glob = search->candidate;

		search->candidate = glob->next;
		*search->spent += glob->steps * strlen(search->name);
		if (glob->is_literal ? !strcmp(glob->text, search->name) :
				       glob_match(glob->text, search->name))
			return glob;
		cond_resched();
	}
	return NULL;
}
