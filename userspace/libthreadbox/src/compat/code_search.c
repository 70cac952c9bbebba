// SPDX-License-Identifier: MIT
/* Finding the files that the baseline names by pattern, as Landlock has no patterns. */

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "baseline/baseline.h"
#include "common/text.h"
#include "compat/code_search.h"
#include "compat/state.h"
#include "policy/paths.h"

/*
 * The search of each baseline directory stops after this many entries, so that a program still
 * starts promptly in a large home directory.
 */
#define ENTRIES_MAX 10000

bool tb_names_one_file(const struct tb_path_rule *rule)
{
	return rule->pattern && rule->flags & THREADBOX_PATH_SHALLOW &&
	       !strpbrk(rule->pattern, "*?[\\");
}

/* /proc and /sys are not searched, because runtimes can do without what they read there. */
static bool wants_search(const struct tb_path_rule *rule)
{
	return rule->pattern && rule->kind == THREADBOX_RULE_GRANT && !rule->when &&
	       !tb_names_one_file(rule) && !tb_is_system_library_path(rule->path) &&
	       strcmp(rule->path, "/") && !tb_is_within(rule->path, "/proc") &&
	       !tb_is_within(rule->path, "/sys");
}

/* Takes ownership of @path. If memory runs out, the file is left out and stays unreadable. */
static void append(struct tb_file_list *list, char *path)
{
	char **paths = list->paths;

	if (!(list->count & (list->count - 1)))
		paths = reallocarray(paths, list->count ? 2 * list->count : 1, sizeof(*paths));
	if (!paths) {
		free(path);
		return;
	}
	list->paths = paths;
	paths[list->count++] = path;
}

static void clear(struct tb_file_list *list)
{
	while (list->count)
		free(list->paths[--list->count]);
	free(list->paths);
	list->paths = NULL;
}

struct search {
	/* These are the rules on the directory that is being searched. */
	const struct tb_path_rule *rules[64];
	size_t rule_count;
	bool deep;
	size_t entries;
	struct tb_file_list directories;
	struct tb_file_list *found;
};

static bool matches(const struct search *search, const char *name, bool top)
{
	for (size_t i = 0; i < search->rule_count; i++)
		if ((top || !(search->rules[i]->flags & THREADBOX_PATH_SHALLOW)) &&
		    !fnmatch(search->rules[i]->pattern, name, 0))
			return true;
	return false;
}

/* Links are not followed: x.py may point at a secret. */
static unsigned char type_of(DIR *directory, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN ||
	    fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return entry->d_type;
	return IFTODT(status.st_mode);
}

static void scan(struct search *search, const char *path, bool top)
{
	DIR *directory = opendir(path);
	const struct dirent *entry;

	if (!directory)
		return;
	/* cppcheck-suppress readdirCalled ; no other thread has this stream */
	while (search->entries++ < ENTRIES_MAX && (entry = readdir(directory))) {
		unsigned char type = type_of(directory, entry);
		bool descend = type == DT_DIR && search->deep && entry->d_name[0] != '.';
		char *child;

		if ((descend || (type == DT_REG && matches(search, entry->d_name, top))) &&
		    asprintf(&child, "%s/%s", path, entry->d_name) >= 0)
			append(descend ? &search->directories : search->found, child);
	}
	closedir(directory);
}

/* Searches, breadth first, unless an earlier rule has the same directory. */
static void search_for(const struct tb_rules *baseline, size_t first, struct tb_file_list *found)
{
	const char *root = baseline->paths[first].path;
	struct search search = { .found = found };

	for (size_t i = 0; i < baseline->path_count; i++) {
		const struct tb_path_rule *rule = &baseline->paths[i];

		if (strcmp(rule->path, root) || !wants_search(rule))
			continue;
		if (i < first)
			return;
		if (search.rule_count < TB_COUNT(search.rules))
			search.rules[search.rule_count++] = rule;
		search.deep |= !(rule->flags & THREADBOX_PATH_SHALLOW);
	}
	scan(&search, root, true);
	for (size_t i = 0; i < search.directories.count && search.entries < ENTRIES_MAX; i++)
		scan(&search, search.directories.paths[i], false);
	clear(&search.directories);
}

const struct tb_file_list *tb_find_code(const struct tb_rules *baseline)
{
	static struct tb_file_list found;
	static size_t rules_searched;
	struct threadbox_state state;
	bool confined = tb_compat_get_state(&state);

	/*
	 * The last result is reused if the baseline, which only grows, has no new rule. A confined
	 * thread reuses it too, because it may be unable to list what other threads can.
	 */
	if (rules_searched == baseline->path_count || (confined && rules_searched))
		return &found;
	clear(&found);
	for (size_t i = 0; i < baseline->path_count; i++)
		if (wants_search(&baseline->paths[i]))
			search_for(baseline, i, &found);
	rules_searched = confined && !state.ceilings ? 0 : baseline->path_count;
	return &found;
}
