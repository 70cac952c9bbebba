// SPDX-License-Identifier: MIT
/* Finding the file that a caller's path leads to, and that file's canonical path. */

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/text.h"
#include "supervisor/verdict.h"

#define DELETED " (deleted)"
/* A file that is being renamed may have another path by the time that the first is checked. */
#define NAMING_ATTEMPTS 4

/*
 * The supervisor would find itself under these names. Each is a path in the caller's /proc entry.
 */
static const struct {
	const char *name, *meaning;
} own_names[] = {
	{ "/proc/self", "." },	  { "/proc/thread-self", "." }, { "/dev/fd", "fd" },
	{ "/dev/stdin", "fd/0" }, { "/dev/stdout", "fd/1" },	{ "/dev/stderr", "fd/2" },
};

/* Returns whether the path was rewritten to start in the caller's directory in /proc. */
static bool rewrite_own_name(char *path)
{
	for (size_t i = 0; i < TB_COUNT(own_names); i++) {
		size_t old = strlen(own_names[i].name), new = strlen(own_names[i].meaning);

		if (!tb_is_within(path, own_names[i].name))
			continue;
		memmove(path + new, path + old, strlen(path + old) + 1);
		memcpy(path, own_names[i].meaning, new);
		return true;
	}
	return false;
}

int tb_start_route(const struct tb_call *call, int directory, struct tb_route *route)
{
	char start[TB_PROC_PATH_SIZE];

	route->start = AT_FDCWD;
	if (*route->path != '/')
		tb_callers_descriptor(call, directory, start);
	else if (rewrite_own_name(route->path))
		snprintf(start, sizeof(start), "/proc/%d", call->thread);
	else
		return 0;
	route->start = open(start, O_PATH | O_CLOEXEC);
	return route->start >= 0 ? 0 : errno == ENOENT ? -EBADF : -errno;
}

int tb_take_route(const struct tb_call *call, int directory, uint64_t address,
		  struct tb_route *route)
{
	int result = 0;

	route->start = -1;
	*route->path = '\0';
	if (address)
		result = tb_copy_string(call, route->path, address, sizeof(route->path));
	return result ?: tb_start_route(call, directory, route);
}

void tb_end_route(struct tb_route *route)
{
	if (route->start >= 0)
		close(route->start);
	route->start = -1;
}

static bool cut_suffix(char *path, const char *suffix)
{
	size_t length = strlen(path), cut = strlen(suffix);

	if (length <= cut || strcmp(path + length - cut, suffix))
		return false;
	path[length - cut] = '\0';
	return true;
}

/*
 * Stores the path of @fd. A file of another mount namespace has a path too, but one that means
 * something else here, so the path must lead back to the file.
 */
static int name_descriptor(int fd, struct tb_place *place)
{
	char link[TB_PROC_PATH_SIZE];

	tb_own_descriptor(fd, link);
	for (int attempt = 0; attempt < NAMING_ATTEMPTS; attempt++) {
		ssize_t length = readlink(link, place->path, sizeof(place->path) - 1);
		struct stat found;

		if (length < 0 || fstat(fd, &place->status) < 0)
			return -errno;
		place->path[length] = '\0';
		place->is_anonymous = *place->path != '/';
		if (place->is_anonymous)
			return 0;
		if (!place->status.st_nlink && cut_suffix(place->path, DELETED)) {
			place->is_anonymous = !strncmp(place->path, "/memfd:", strlen("/memfd:"));
			return 0;
		}
		/* The descriptor may have come from before the caller lost the right to search. */
		if (lstat(place->path, &found) < 0 ? errno == EACCES :
		    found.st_dev == place->status.st_dev && found.st_ino == place->status.st_ino)
			return 0;
	}
	return -EPERM;
}

static int find_object(const struct tb_route *route, bool follows, struct tb_place *place)
{
	if (*route->path)
		place->object = openat(route->start, route->path,
				       O_PATH | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW));
	else
		place->object = fcntl(route->start, F_DUPFD_CLOEXEC, 0);
	return place->object < 0 ? -errno : name_descriptor(place->object, place);
}

static int find_entry(const struct tb_route *route, struct tb_place *place)
{
	char directory[PATH_MAX], *name;
	size_t length = strlen(route->path);
	int result;

	while (length && route->path[length - 1] == '/')
		length--;
	tb_copy(directory, route->path, length);
	name = strrchr(directory, '/');
	name = name ? name + 1 : directory;
	if (!*name || strlen(name) > NAME_MAX || !strcmp(name, ".") || !strcmp(name, ".."))
		return -EINVAL;
	strcpy(place->name, name);
	strcpy(name, ".");
	place->parent = openat(route->start, directory, O_PATH | O_CLOEXEC | O_DIRECTORY);
	result = place->parent < 0 ? -errno : name_descriptor(place->parent, place);
	if (result < 0)
		return result;
	length = place->path[1] ? strlen(place->path) : 0;
	if (length + 1 + strlen(place->name) >= sizeof(place->path))
		return -ENAMETOOLONG;
	place->path[length] = '/';
	strcpy(place->path + length + 1, place->name);
	place->object = openat(place->parent, place->name, O_PATH | O_CLOEXEC | O_NOFOLLOW);
	if (place->object < 0)
		return errno == ENOENT ? 0 : -errno;
	return fstat(place->object, &place->status) < 0 ? -errno : 0;
}

int tb_find_place(const struct tb_route *route, enum tb_lookup lookup, struct tb_place *place)
{
	int result;

	place->object = place->parent = -1;
	if (lookup & TB_ENTRY)
		result = find_entry(route, place);
	else
		result = find_object(route, lookup & TB_FOLLOW, place);
	if (result < 0)
		tb_leave_place(place);
	return result;
}

void tb_leave_place(struct tb_place *place)
{
	if (place->object >= 0)
		close(place->object);
	if (place->parent >= 0)
		close(place->parent);
	place->object = place->parent = -1;
}
