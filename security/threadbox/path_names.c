// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - rules that follow a path as well as an object
 */

/*
 * A deploy renames a new directory into the place of the one that a program loads its code from,
 * and a sandbox that is in force cannot be given a new rule. So a BY_NAME rule remembers its
 * path, and a file that no rule covers is compared with those paths before it is refused. Paths
 * are compared as text: a hook may hold a directory's lock, and so cannot look one up.
 */

#include <linux/dcache.h>
#include <linux/slab.h>

#include "path_grants.h"
#include "path_names.h"

/* Several nodes can have had the same path, in different mounts. */
struct named_node {
	struct named_node *next;
	const struct tb_node *node;
};

/* Returns NULL if @path is too long, or is no longer in the file tree. */
static const char *spell(const struct path *path, char buffer[PATH_MAX])
{
	const char *text = d_absolute_path(path, buffer, PATH_MAX);

	return IS_ERR(text) ? NULL : text;
}

/* Without memory, a correct program would be killed or a rename go unchecked. */
static char *get_buffer(void)
{
	return kmalloc(PATH_MAX, GFP_KERNEL | __GFP_NOFAIL);
}

/**
 * tb_names_add() - remember the path that a node with a BY_NAME rule has now
 * @paths: The rules.
 * @node: The node.
 * @arena: Holds the memory of @paths.
 *
 * Context: May sleep.
 * Return: 0, or an error of tb_arena_charge().
 */
int tb_names_add(struct tb_paths *paths, struct tb_node *node, struct tb_arena *arena)
{
	char *buffer __free(kfree) = NULL;
	struct named_node *named;
	struct tb_trie *entry;
	const char *text;

	if (node->named)
		return 0;
	buffer = get_buffer();
	text = spell(&node->path, buffer);
	/* Nothing can take the place of the root. */
	if (!text || !text[1])
		return 0;
	entry = paths->names ?: tb_arena_alloc(arena, sizeof(*entry));
	if (IS_ERR(entry))
		return PTR_ERR(entry);
	paths->names = entry;
	entry = tb_trie_add(paths->names, text, strlen(text), arena);
	named = IS_ERR(entry) ? ERR_CAST(entry) : tb_arena_alloc(arena, sizeof(*named));
	if (IS_ERR(named))
		return PTR_ERR(named);
	*named = (struct named_node) { entry->value, node };
	entry->value = named;
	node->named = true;
	return 0;
}

static unsigned int count_slashes(const char *text)
{
	unsigned int count = 0;

	for (; *text; text++)
		count += *text == '/';
	return count;
}

/**
 * tb_names_match() - answer as tb_paths_match() would if each rule were on what has its path now
 * @paths: The rules.
 * @query: What is asked.
 *
 * Context: May sleep.
 * Return: TB_MATCH_GRANT, TB_MATCH_QUIET or TB_MATCH_NONE.
 */
enum tb_match tb_names_match(const struct tb_paths *paths, struct tb_query *query)
{
	char *buffer __free(kfree) = NULL;
	struct tb_place place = { .flags = THREADBOX_PATH_BY_NAME };
	const struct tb_trie *entry = paths->names;
	enum tb_match match = TB_MATCH_NONE;
	const char *rest;

	if (!entry || !query->path->mnt)
		return TB_MATCH_NONE;
	buffer = get_buffer();
	rest = spell(query->path, buffer);
	if (!rest)
		return TB_MATCH_NONE;
	place.name = kbasename(rest);
	while (*rest && (entry = tb_trie_step(entry, *rest++))) {
		const struct named_node *named = *rest && *rest != '/' ? NULL : entry->value;

		for (; named; named = named->next) {
			const struct tb_grant *grant;

			place.depth = count_slashes(rest);
			grant = tb_grants_find(named->node->grants, query, &place);
			if (!grant)
				continue;
			query->grant = grant;
			if (!grant->error)
				return TB_MATCH_GRANT;
			match = TB_MATCH_QUIET;
		}
	}
	return match;
}

/**
 * tb_names_lie_beneath() - ask whether a directory's move could bring files under a BY_NAME rule
 * @paths: The rules.
 * @path: Where the directory is to go.
 *
 * Context: May sleep.
 * Return: true if such a rule has that path, or one beneath it.
 */
bool tb_names_lie_beneath(const struct tb_paths *paths, const struct path *path)
{
	char *buffer __free(kfree) = NULL;
	const struct tb_trie *entry = paths->names;
	const char *rest;

	if (!entry)
		return false;
	buffer = get_buffer();
	rest = spell(path, buffer);
	while (rest && *rest && entry)
		entry = tb_trie_step(entry, *rest++);
	return rest && entry && (entry->value || tb_trie_step(entry, '/'));
}
