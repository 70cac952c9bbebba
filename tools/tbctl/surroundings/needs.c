// SPDX-License-Identifier: MIT
/* What a command needs from beneath the directories that private places are about to cover. */

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/output.h"
#include "common/policies.h"
#include "surroundings/needs.h"

struct search {
	const struct threadbox_policy *policy;
	const struct strings *temporary;
	struct needs needs;
};

static bool is_covered(const struct search *search, const char *path)
{
	for (size_t i = 0; i < search->temporary->count; i++)
		if (tb_is_within(path, search->temporary->items[i]))
			return strcmp(path, search->temporary->items[i]);
	return false;
}

static bool may_read(const struct search *search, const char *path)
{
	return policy_allows(search->policy, THREADBOX_PROMISE_RPATH, "list", path);
}

static void add(struct strings *paths, const char *path)
{
	strings_add(paths, formatted("%s", path));
}

/* The command knows a path as it was written, so the links on the way are needed too. */
static void add_links(struct search *search, const char *written)
{
	for (const char *end = written; *end;) {
		char parent[PATH_MAX], target[PATH_MAX], *start;
		struct stat status;

		end = strchrnul(end + 1, '/');
		start = allocated(strndup(written, end - written));
		if (lstat(start, &status) == 0 && S_ISLNK(status.st_mode) &&
		    realpath(start, target)) {
			char *name = formatted("%s", basename(start));

			if (realpath(dirname(start), parent)) {
				strings_add(&search->needs.links, formatted("%s/%s", parent, name));
				add(&search->needs.targets, target);
			}
			free(name);
		}
		free(start);
	}
}

static void show_if_readable(struct search *search, const char *written)
{
	char path[PATH_MAX];

	if (!realpath(written, path) || !may_read(search, path))
		return;
	add(&search->needs.shown, path);
	add_links(search, written);
}

/* A program in bin/ finds its libraries beside that directory, as a venv's Python does. */
static void show_programs(struct search *search, const char *directory)
{
	char *copy = formatted("%s", directory), *name = strrchr(copy, '/');

	show_if_readable(search, directory);
	if (name && !strcmp(name, "/bin"))
		show_if_readable(search, dirname(copy));
	free(copy);
}

static _Noreturn void die_of_unreadable(const char *path)
{
	die("%s lies beneath a private temporary directory, where the command could read all of "
	    "it: add --read for it, move it elsewhere, or do without --private-tmp", path);
}

static void add_rule_path(struct search *search, struct tb_named_path *named)
{
	struct stat status = { 0 };

	add_links(search, named->written);
	stat(named->path, &status);
	if (status.st_mode && (may_read(search, named->path) ||
			       (named->opens_files && !S_ISDIR(status.st_mode))))
		add(&search->needs.shown, named->path);
	else if (!is_covered(search, named->path))
		return;
	else if (S_ISDIR(status.st_mode) && named->opens_files)
		die_of_unreadable(named->path);
	else if (S_ISDIR(status.st_mode))
		add(&search->needs.directories, named->path);
	else if (S_ISREG(status.st_mode))
		add(&search->needs.files, named->path);
	else
		add(&search->needs.directories, dirname(named->path));
}

static void add_working_directory(struct search *search, const char *directory)
{
	if (may_read(search, directory))
		add(&search->needs.shown, directory);
	else if (!is_covered(search, directory))
		return;
	/* What the command wrote to an empty one would be lost. */
	else if (policy_allows(search->policy, THREADBOX_PROMISE_WPATH, "write", directory))
		die_of_unreadable(directory);
	else
		add(&search->needs.directories, directory);
}

static void add_program(struct search *search, const char *program)
{
	char path[PATH_MAX], *copy = formatted("%s", program);

	if (strchr(program, '/') && realpath(program, path)) {
		add(&search->needs.shown, path);
		add_links(search, program);
		show_programs(search, dirname(copy));
	}
	free(copy);
}

struct needs find_needs(const struct threadbox_policy *policy, const struct strings *temporary,
			const char *directory, const char *program)
{
	struct search search = { .policy = policy, .temporary = temporary };
	char *places = formatted("%s", getenv("PATH") ?: ""), *rest = places;
	struct tb_named_path named;

	for (size_t next = 0; tb_policy_next_path(policy, &next, &named);)
		add_rule_path(&search, &named);
	add_working_directory(&search, directory);
	add_program(&search, program);
	show_if_readable(&search, getenv("HOME") ?: "");
	while (rest)
		show_programs(&search, strsep(&rest, ":"));
	free(places);
	return search.needs;
}

void needs_clear(struct needs *needs)
{
	strings_clear(&needs->shown);
	strings_clear(&needs->directories);
	strings_clear(&needs->files);
	strings_clear(&needs->links);
	strings_clear(&needs->targets);
}
