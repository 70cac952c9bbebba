// SPDX-License-Identifier: MIT
/* The git option: rules for the repository of the working directory. */

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/output.h"
#include "common/policies.h"
#include "surroundings/git.h"

/* An earlier command may have left a tree of any depth among the submodules. */
#define DEEPEST_PART 16

static char *join(const char *directory, const char *name)
{
	return *name == '/' ? formatted("%s", name) : formatted("%s/%s", directory, name);
}

static mode_t type_of(const char *directory, const char *name)
{
	char *path = join(directory, name);
	struct stat status;
	mode_t type = lstat(path, &status) < 0 ? 0 : status.st_mode & S_IFMT;

	free(path);
	return type;
}

/*
 * Finds the line that starts with @key in a file in @directory. The rest of that line is a path
 * from @directory, which is returned in canonical form; or else NULL is.
 */
static char *read_link(const char *directory, const char *name, const char *key)
{
	char *path = join(directory, name), *line = NULL, *target = NULL;
	FILE *file = S_ISREG(type_of(directory, name)) ? fopen(path, "re") : NULL;
	size_t size = 0;

	while (file && !target && getline(&line, &size, file) > 0) {
		const char *text = line + strspn(line, " \t");

		if (strncmp(text, key, strlen(key)))
			continue;
		line[strcspn(line, "\r\n")] = '\0';
		free(path);
		path = join(directory, text + strlen(key));
		target = realpath(path, NULL);
	}
	if (file)
		fclose(file);
	free(line);
	free(path);
	return target;
}

static bool links_to(const char *directory, const char *name, const char *key, const char *path)
{
	char *target = read_link(directory, name, key);
	bool is_same = target && !strcmp(target, path);

	free(target);
	return is_same;
}

static void keep_read_only(struct threadbox_policy *policy, const char *directory, const char *name)
{
	char *path = join(directory, name);

	check_library(threadbox_policy_set(policy, "read", path));
	free(path);
}

/* A rule on a symbolic link stands for its target, so only a pattern can guard the link itself. */
static void keep_link(struct threadbox_policy *policy, const char *directory, const char *name)
{
	char *pattern = formatted("[%c]%s", *name, name + 1);

	keep_read_only(policy, directory, pattern);
	free(pattern);
}

static void guard_parts(struct threadbox_policy *policy, const char *parent, const char *name,
			int depth);

/* With a commondir file, git takes its hooks and settings from the directory that it names. */
static void guard(struct threadbox_policy *policy, const char *repository, int depth)
{
	static const char *const names[] = { "hooks", "config", "config.worktree", "commondir" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		keep_read_only(policy, repository, names[i]);
		if (S_ISLNK(type_of(repository, names[i])))
			keep_link(policy, repository, names[i]);
	}
	if (type_of(repository, "gitdir"))
		keep_read_only(policy, repository, "gitdir");
	guard_parts(policy, repository, "worktrees", depth + 1);
	guard_parts(policy, repository, "modules", depth + 1);
}

/* Worktrees and submodules each have a directory with a HEAD, which may lie at any depth. */
static void guard_parts(struct threadbox_policy *policy, const char *parent, const char *name,
			int depth)
{
	const struct dirent *entry;
	DIR *entries;
	char *path;

	if (*name == '.' || depth > DEEPEST_PART || !S_ISDIR(type_of(parent, name)))
		return;
	path = join(parent, name);
	if (S_ISREG(type_of(path, "HEAD"))) {
		guard(policy, path, depth);
	} else if ((entries = opendir(path))) {
		/* cppcheck-suppress readdirCalled */
		while ((entry = readdir(entries)))
			guard_parts(policy, path, entry->d_name, depth + 1);
		closedir(entries);
	}
	free(path);
}

static void allow_guarded(struct threadbox_policy *policy, const char *repository)
{
	policy_allow_writing(policy, repository);
	guard(policy, repository, 0);
}

/* Returns the repository of which @own holds a worktree's part, or NULL if it holds none. */
static char *shared_repository(const char *own)
{
	char *shared = read_link(own, "commondir", ""), *expected;
	bool is_beneath;

	if (!shared)
		return NULL;
	expected = formatted("%s/worktrees/%s", shared, basename(own));
	is_beneath = !strcmp(own, expected);
	free(expected);
	if (is_beneath)
		return shared;
	free(shared);
	return NULL;
}

/*
 * Whoever made the workspace may have written its .git file, so that file alone must not open
 * another directory. The repository has to name the workspace too.
 */
static void allow_linked(struct threadbox_policy *policy, const char *directory, const char *link)
{
	char *own = read_link(directory, ".git", "gitdir: ");
	char *shared = own ? shared_repository(own) : NULL;

	keep_read_only(policy, directory, ".git");
	if (shared && links_to(own, "gitdir", "", link)) {
		allow_guarded(policy, shared);
	} else if (own && (tb_is_within(own, directory) ||
			   links_to(own, "config", "worktree = ", directory))) {
		allow_guarded(policy, own);
	} else {
		say("warning: %s leads to no repository that names this directory as its worktree, "
		    "so git cannot write there: run git worktree repair, or add --write", link);
	}
	free(shared);
	free(own);
}

void allow_repository(struct threadbox_policy *policy, const char *directory)
{
	char *path = join(strcmp(directory, "/") ? directory : "", ".git");
	mode_t type = type_of(directory, ".git");

	if (S_ISDIR(type))
		allow_guarded(policy, path);
	else if (S_ISREG(type))
		allow_linked(policy, directory, path);
	else if (type)
		say("warning: %s is a symbolic link or a special file, so the repository's hooks "
		    "are not guarded: move the repository there, or use git worktree", path);
	free(path);
}
