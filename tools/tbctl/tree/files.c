// SPDX-License-Identifier: MIT
/* Finding, listing and removing files through directory descriptors. */

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/output.h"
#include "tree/files.h"

#define DEEPEST_REMOVAL 64

int or_die(int result, const char *action, const char *path)
{
	if (result < 0)
		die("cannot %s %s: %s", action, path, strerror(errno));
	return result;
}

char *path_join(const char *path, const char *name)
{
	return strcmp(path, ".") ? formatted("%s/%s", path, name) : formatted("%s", name);
}

int open_directory(int parent, const char *name)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	int fd = openat(parent, name, flags | O_NOATIME);

	/* Only the file's owner may use O_NOATIME. */
	if (fd == -1 && errno == EPERM)
		return openat(parent, name, flags);
	return fd;
}

struct place place_open(int top, const char *path)
{
	int parent = open_directory(top, ".");
	const char *slash;

	while (parent >= 0 && (slash = strchr(path, '/'))) {
		char *name = allocated(strndup(path, slash - path));
		int next = open_directory(parent, name), error = errno;

		free(name);
		close(parent);
		errno = error;
		parent = next;
		path = slash + 1;
	}
	return (struct place){ parent, path };
}

void place_close(struct place place)
{
	if (place.parent >= 0)
		close(place.parent);
}

bool is_out_of_room(int error)
{
	return error == ENOSPC || error == EDQUOT;
}

struct stat stat_place(struct place place)
{
	struct stat state;

	if (place.parent < 0)
		return (struct stat){ 0 };
	if (!fstatat(place.parent, place.name, &state, AT_SYMLINK_NOFOLLOW))
		return state;
	if (errno != ENOENT)
		or_die(-1, "examine", place.name);
	return (struct stat){ 0 };
}

bool is_same_file(const struct stat *left, const struct stat *right)
{
	return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

bool is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

int by_name(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

char **list_names(int directory, const char *path)
{
	DIR *stream = allocated(fdopendir(or_die(open_directory(directory, "."), "list", path)));
	size_t count = 0, room = 16;
	char **names = allocated(calloc(room, sizeof(*names)));
	const struct dirent *entry;

	/* cppcheck-suppress readdirCalled ; no other thread has this stream */
	while (errno = 0, (entry = readdir(stream))) {
		if (!is_child(entry))
			continue;
		names[count++] = allocated(strdup(entry->d_name));
		if (count == room)
			names = allocated(reallocarray(names, room *= 2, sizeof(*names)));
	}
	or_die(errno ? -1 : 0, "list", path);
	closedir(stream);
	qsort(names, count, sizeof(*names), by_name);
	names[count] = NULL;
	return names;
}

void names_free(char **names)
{
	for (char **name = names; *name; name++)
		free(*name);
	free(names);
}

/*
 * Moves a directory up into @top, to be removed from there. A command can nest directories so
 * deeply that one descriptor for each level would exceed the limit.
 */
static int move_to_top(struct place place, int top)
{
	char *name = formatted("deep-%ju", (uintmax_t)stat_place(place).st_ino);
	int result = renameat(place.parent, place.name, top, name);

	free(name);
	return result;
}

static int remove_beneath(struct place place, int top, int depth)
{
	int directory, result = 0;

	if (!unlinkat(place.parent, place.name, 0) || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return -1;
	if (depth == DEEPEST_REMOVAL)
		return move_to_top(place, top);
	directory = open_directory(place.parent, place.name);
	if (directory < 0)
		return unlinkat(place.parent, place.name, AT_REMOVEDIR);
	for (bool empty = false; !empty && !result;) {
		char **names = list_names(directory, place.name);

		empty = !*names;
		for (char **name = names; *name && !result; name++)
			result = remove_beneath((struct place){ directory, *name },
						depth ? top : directory, depth + 1);
		names_free(names);
	}
	close(directory);
	return result ?: unlinkat(place.parent, place.name, AT_REMOVEDIR);
}

int remove_tree(struct place place)
{
	return remove_beneath(place, -1, 0);
}
