// SPDX-License-Identifier: MIT
/* Rules on paths. Nothing here opens a file, so it works inside any sandbox. */

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text.h"
#include "policy/paths.h"

#define GLOB_SPECIALS "*?[\\"

bool tb_is_within(const char *path, const char *directory)
{
	size_t length = strcmp(directory, "/") ? strlen(directory) : 0;

	return !strncmp(path, directory, length) && (!path[length] || path[length] == '/');
}

const char *tb_numbered_in(const char *path)
{
	static const char *const places[] = { "/proc", "/dev/pts" };

	for (size_t i = 0; i < TB_COUNT(places); i++) {
		const char *name;
		size_t digits;

		if (!tb_is_within(path, places[i]) || !strcmp(path, places[i]))
			continue;
		name = path + strlen(places[i]) + 1;
		digits = strspn(name, "0123456789");
		if (digits && (!name[digits] || name[digits] == '/'))
			return places[i];
	}
	return NULL;
}

int tb_fail_to_reach(const char *path, int error)
{
	if (!*path)
		return tb_fail(EINVAL, "the path is empty: name a file or directory");
	if (error == ENOMEM)
		return tb_fail_no_memory();
	if (error == ENOENT && strpbrk(path, "~*"))
		return tb_fail(EINVAL, "%.400s does not exist, and ~ and * are not expanded here: "
			       "write the full path of a file or directory", path);
	if (error == ENOENT)
		return tb_fail(EINVAL,
			       "%.400s does not exist: create it first, or name its directory",
			       path);
	return tb_fail(EINVAL, "cannot reach %.400s: %s: correct the path or its permissions", path,
		       tb_describe(error));
}

int tb_add_object(struct tb_rules *rules, const struct tb_path_rule *rule)
{
	struct tb_path_rule found = *rule;
	char path[PATH_MAX];
	struct stat status;

	if (!realpath(rule->path, path) || stat(path, &status) < 0)
		return tb_fail_to_reach(rule->path, errno);
	found.path = path;
	found.device = status.st_dev;
	found.inode = status.st_ino;
	return tb_rules_add_path(rules, &found);
}

int tb_add_name(struct tb_rules *rules, const struct tb_path_rule *rule)
{
	const char *name = strrchr(rule->path, '/') + 1;
	char directory[PATH_MAX], pattern[2 * NAME_MAX + 1], *end = pattern;
	int length = name - rule->path;
	struct tb_path_rule name_rule = *rule;

	if (length >= PATH_MAX || strlen(name) > NAME_MAX)
		return tb_fail_to_reach(rule->path, ENAMETOOLONG);
	tb_copy(directory, rule->path, length > 1 ? length - 1 : 1);
	for (; *name; name++) {
		if (strchr(GLOB_SPECIALS, *name))
			*end++ = '\\';
		*end++ = *name;
	}
	*end = '\0';
	name_rule.path = directory;
	name_rule.pattern = pattern;
	name_rule.flags |= THREADBOX_PATH_SHALLOW;
	if (name_rule.flags & THREADBOX_PATH_OPTIONAL)
		return tb_rules_add_path(rules, &name_rule);
	return tb_add_object(rules, &name_rule);
}

void tb_rule_name(const struct tb_path_rule *rule, char name[NAME_MAX + 1])
{
	for (const char *next = rule->pattern; *next; next++) {
		next += *next == '\\';
		*name++ = *next;
	}
	*name = '\0';
}

/* Follows links. Unlike realpath(), it accepts a link to a socket that does not exist yet. */
static int follow_links(const char *start, char path[PATH_MAX])
{
	char target[PATH_MAX];
	ssize_t length;

	if (snprintf(path, PATH_MAX, "%s%s", *start == '/' ? "" : "./", start) >= PATH_MAX)
		return tb_fail_to_reach(start, ENAMETOOLONG);
	for (int links = 0; (length = readlink(path, target, sizeof(target))) > 0; links++) {
		char *place = *target == '/' ? path : strrchr(path, '/') + 1;

		if (links == 40)
			return tb_fail_to_reach(start, ELOOP);
		if (place - path + length >= PATH_MAX)
			return tb_fail_to_reach(start, ENAMETOOLONG);
		memcpy(place, target, length);
		place[length] = '\0';
	}
	return 0;
}

int tb_add_socket(struct tb_rules *rules, const struct tb_path_rule *rule)
{
	struct tb_path_rule followed = *rule;
	char path[PATH_MAX];
	struct stat status;

	if (!*rule->path)
		return tb_fail_to_reach(rule->path, ENOENT);
	if (stat(rule->path, &status) < 0) {
		if (errno != ENOENT)
			return tb_fail_to_reach(rule->path, errno);
	} else if (S_ISDIR(status.st_mode)) {
		return tb_add_object(rules, rule);
	}
	if (follow_links(rule->path, path) < 0)
		return -1;
	followed.path = path;
	return tb_add_name(rules, &followed);
}

int tb_check_object(const struct tb_path_rule *rule)
{
	struct stat status;

	if (stat(rule->path, &status) < 0)
		return tb_fail_to_reach(rule->path, errno);
	if (status.st_dev != rule->device || status.st_ino != rule->inode)
		return tb_fail(EINVAL, "%.400s has been replaced since the rule was added: make a "
			       "new policy", rule->path);
	return 0;
}
