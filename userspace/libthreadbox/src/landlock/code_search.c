// SPDX-License-Identifier: MIT
/* Finding the files that rules name by pattern or by mode, as Landlock has neither. */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "baseline/baseline.h"
#include "common/arrays.h"
#include "common/error.h"
#include "common/text.h"
#include "landlock/code_search.h"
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

int tb_file_list_add(struct tb_file_list *list, const char *directory, const char *name)
{
	char **paths = tb_with_room(list->paths, list->count, sizeof(*paths));

	if (!paths)
		return ENOMEM;
	list->paths = paths;
	if (asprintf(&paths[list->count], "%s/%s", strcmp(directory, "/") ? directory : "",
		     name) < 0)
		return ENOMEM;
	list->count++;
	return 0;
}

void tb_file_list_clear(struct tb_file_list *list)
{
	while (list->count)
		free(list->paths[--list->count]);
	free(list->paths);
	list->paths = NULL;
}

struct search {
	/* These are the rules on the directory. Without any, the search is for programs. */
	const struct tb_path_rule *const *rules;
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

/* Code is not imported from a directory such as .git, but programs are run from .venv. */
static bool is_searched(const struct search *search, const char *name)
{
	return search->rules ? *name != '.' : strcmp(name, ".") && strcmp(name, "..");
}

/* Returns 0 or an errno. Links are not followed: x.py may point at a secret. */
static int visit(struct search *search, DIR *directory, const char *path,
		 const struct dirent *entry, bool top)
{
	unsigned char type = entry->d_type;
	struct stat status = { 0 };

	if (type == DT_UNKNOWN || (type == DT_REG && !search->rules)) {
		if (fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
			return errno;
		type = IFTODT(status.st_mode);
	}
	if (type == DT_DIR && search->deep && is_searched(search, entry->d_name))
		return tb_file_list_add(&search->directories, path, entry->d_name);
	if (type == DT_REG &&
	    (search->rules ? matches(search, entry->d_name, top) : status.st_mode & 0111))
		return tb_file_list_add(search->found, path, entry->d_name);
	return 0;
}

/* Fails only for a shortage. What is gone, or closed to this user, has no code to grant. */
static int scan(struct search *search, const char *path, bool top)
{
	DIR *directory = opendir(path);
	int error = directory ? 0 : errno;

	while (directory && !tb_is_shortage(error) && search->entries++ < ENTRIES_MAX) {
		const struct dirent *entry;

		errno = 0;
		/* cppcheck-suppress readdirCalled ; no other thread has this stream */
		entry = readdir(directory);
		error = entry ? visit(search, directory, path, entry, top) : errno;
		if (!entry)
			break;
	}
	if (directory)
		closedir(directory);
	return tb_is_shortage(error) ? tb_fail_short(error) : 0;
}

/* Searches breadth first. */
static int walk(struct search *search, const char *top)
{
	int result = scan(search, top, true);

	for (size_t i = 0;
	     !result && i < search->directories.count && search->entries < ENTRIES_MAX; i++)
		result = scan(search, search->directories.paths[i], false);
	return result;
}

int tb_find_programs(const char *directory, struct tb_file_list *programs,
		     struct tb_file_list *directories)
{
	struct search search = { .deep = true, .found = programs };
	int result = walk(&search, directory);

	*directories = search.directories;
	return result;
}

/* Searches the one directory that all of @rules name. */
static int search_directory(const struct tb_path_rule *const *rules, size_t count,
			    struct tb_file_list *found)
{
	struct search search = { .rules = rules, .rule_count = count, .found = found };
	int result;

	for (size_t i = 0; i < count; i++)
		search.deep |= !(rules[i]->flags & THREADBOX_PATH_SHALLOW);
	result = walk(&search, rules[0]->path);
	tb_file_list_clear(&search.directories);
	return result;
}

static int compare_paths(const void *left, const void *right)
{
	const struct tb_path_rule *const *a = left, *const *b = right;

	return strcmp((*a)->path, (*b)->path);
}

/* The rules are sorted, so that each directory is searched once for all its patterns. */
static int search_all(const struct tb_rules *baseline, struct tb_file_list *found)
{
	const struct tb_path_rule **rules = calloc(baseline->path_count + 1, sizeof(*rules));
	size_t count = 0, end;
	int result = 0;

	if (!rules)
		return tb_fail_no_memory();
	for (size_t i = 0; i < baseline->path_count; i++)
		if (wants_search(&baseline->paths[i]))
			rules[count++] = &baseline->paths[i];
	qsort(rules, count, sizeof(*rules), compare_paths);
	for (size_t first = 0; !result && first < count; first = end) {
		for (end = first; end < count && !compare_paths(&rules[first], &rules[end]);)
			end++;
		result = search_directory(rules + first, end - first, found);
	}
	free(rules);
	return result;
}

const struct tb_file_list *tb_find_code(const struct tb_rules *baseline,
					const struct threadbox_state *caller)
{
	static struct tb_file_list found;
	/* This is the baseline's revision at the last search that is worth reusing, or 0. */
	static unsigned long searched;
	unsigned long revision = tb_baseline_revision;
	struct tb_file_list fresh = { 0 };
	bool sees_all = caller->usable & THREADBOX_PROMISE_RPATH;

	/* A thread without rpath takes an old result, as it may be unable to list what that has. */
	if (searched == revision || (searched && !sees_all))
		return &found;
	if (search_all(baseline, &fresh) < 0) {
		tb_file_list_clear(&fresh);
		return NULL;
	}
	tb_file_list_clear(&found);
	found = fresh;
	searched = sees_all || !caller->layers ? revision : 0;
	return &found;
}
