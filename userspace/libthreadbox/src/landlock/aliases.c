// SPDX-License-Identifier: MIT
/* The other paths at which bind mounts show a file. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/arrays.h"
#include "common/error.h"
#include "landlock/aliases.h"

#define MOUNTS "/proc/thread-self/mountinfo"

struct tb_mount {
	/* The other strings lie within this one. */
	char *line;
	const char *filesystem;
	/* The mount shows the directory @root of its filesystem at @place. */
	const char *root, *place;
};

/* The kernel writes a space, a tab, a newline or a backslash as three octal digits. */
static const char *unescaped(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to = (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0');
			from += 4;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
	return text;
}

/* Takes @line over, and returns 0 or an errno. */
static int add_mount(struct tb_mounts *mounts, char *line)
{
	struct tb_mount *list = tb_with_room(mounts->list, mounts->count, sizeof(*list));
	char *fields[5], *rest = line;

	for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++)
		fields[i] = strsep(&rest, " ");
	mounts->list = list ?: mounts->list;
	if (!list || !rest) {
		free(line);
		return list ? EPROTO : ENOMEM;
	}
	list[mounts->count++] =
		(struct tb_mount) { line, fields[2], unescaped(fields[3]), unescaped(fields[4]) };
	return 0;
}

int tb_read_mounts(struct tb_mounts *mounts)
{
	FILE *file = fopen(MOUNTS, "re");
	int error = file ? 0 : errno;

	while (!error) {
		char *line = NULL;
		size_t size = 0;

		if (getline(&line, &size, file) < 0) {
			error = feof(file) ? 0 : errno;
			free(line);
			break;
		}
		error = add_mount(mounts, line);
	}
	if (file)
		fclose(file);
	if (tb_is_shortage(error))
		return tb_fail_short(error);
	if (error)
		return tb_compat_refuse("this rule without reading " MOUNTS,
					"mount /proc, and enter it from a thread with rpath");
	return 0;
}

void tb_mounts_clear(struct tb_mounts *mounts)
{
	while (mounts->count)
		free(mounts->list[--mounts->count].line);
	free(mounts->list);
	mounts->list = NULL;
}

/* Stores @path with @to in place of its leading @from, or returns false if it lies elsewhere. */
static bool rebase(const char *path, const char *from, const char *to, char result[PATH_MAX])
{
	const char *rest;

	if (!tb_is_within(path, from))
		return false;
	rest = path + strlen(from);
	rest += *rest == '/';
	return snprintf(result, PATH_MAX, "%s%s%s", to, *rest && strcmp(to, "/") ? "/" : "",
			rest) < PATH_MAX;
}

/* *@next counts through the pairs of a mount that may hold @path and a mount that may repeat it. */
bool tb_next_alias(const struct tb_mounts *mounts, const char *path, size_t *next,
		   char alias[PATH_MAX])
{
	char inner[PATH_MAX];

	for (size_t i = mounts->count ? *next / mounts->count : 0; i < mounts->count; i++) {
		const struct tb_mount *own = &mounts->list[i];
		size_t end = (i + 1) * mounts->count;

		if (!rebase(path, own->place, own->root, inner))
			*next = end;
		while (*next < end) {
			const struct tb_mount *other = &mounts->list[(*next)++ % mounts->count];

			if (!strcmp(other->filesystem, own->filesystem) &&
			    rebase(inner, other->root, other->place, alias) && strcmp(alias, path))
				return true;
		}
	}
	return false;
}
