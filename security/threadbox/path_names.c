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
#include <linux/glob.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "path_names.h"

struct tb_name {
	struct tb_name *next;
	const struct tb_node *node;
	char path[];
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

int tb_names_add(struct tb_paths *paths, struct tb_node *node)
{
	char *buffer __free(kfree) = NULL;
	struct tb_name *name;
	const char *text;

	if (node->named)
		return 0;
	buffer = get_buffer();
	text = spell(&node->path, buffer);
	/* Nothing can take the place of the root. */
	if (!text || !text[1])
		return 0;
	name = kmalloc(struct_size(name, path, strlen(text) + 1), GFP_KERNEL_ACCOUNT);
	if (!name)
		return -ENOMEM;
	name->next = paths->names;
	name->node = node;
	memcpy(name->path, text, strlen(text) + 1);
	paths->names = name;
	node->named = true;
	return 0;
}

void tb_names_free(struct tb_paths *paths)
{
	while (paths->names) {
		struct tb_name *name = paths->names;

		paths->names = name->next;
		kfree(name);
	}
}

/* Returns how many steps @path lies beneath @top, or -1 if it lies elsewhere. */
static int depth_beneath(const char *path, const char *top)
{
	size_t length = str_has_prefix(path, top);
	int depth = 0;

	if (!length || (path[length] && path[length] != '/'))
		return -1;
	for (path += length; *path; path++)
		depth += *path == '/';
	return depth;
}

static bool applies(const struct tb_grant *grant, const struct tb_query *query, const char *path,
		    int depth)
{
	return grant->flags & THREADBOX_PATH_BY_NAME && tb_grant_fits(grant, query, depth) &&
	       (!grant->pattern[0] || query->for_contents ||
		glob_match(grant->pattern, kbasename(path)));
}

/* Answers as tb_paths_match() would if each rule were on what has its path now. May sleep. */
enum tb_match tb_names_match(const struct tb_paths *paths, struct tb_query *query)
{
	char *buffer __free(kfree) = NULL;
	enum tb_match match = TB_MATCH_NONE;
	const char *text;

	if (!paths->names || !query->path->mnt)
		return TB_MATCH_NONE;
	buffer = get_buffer();
	text = spell(query->path, buffer);
	for (const struct tb_name *name = paths->names; text && name; name = name->next) {
		int depth = depth_beneath(text, name->path);
		const struct tb_grant *grant = depth < 0 ? NULL : name->node->grants;

		for (; grant; grant = grant->next) {
			cond_resched();
			if (!applies(grant, query, text, depth))
				continue;
			query->grant = grant;
			if (!grant->error)
				return TB_MATCH_GRANT;
			match = TB_MATCH_QUIET;
		}
		cond_resched();
	}
	return match;
}

/* Whether a directory that is moved to @path could bring files under a BY_NAME rule. May sleep. */
bool tb_names_lie_beneath(const struct tb_paths *paths, const struct path *path)
{
	char *buffer __free(kfree) = NULL;
	const char *text;

	if (!paths->names)
		return false;
	buffer = get_buffer();
	text = spell(path, buffer);
	for (const struct tb_name *name = paths->names; text && name; name = name->next) {
		if (depth_beneath(name->path, text) >= 0)
			return true;
		cond_resched();
	}
	return false;
}
