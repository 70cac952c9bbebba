// SPDX-License-Identifier: MIT
/* Finding the file that a caller's path leads to, and that file's canonical path. */

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/lookup.h"
#include "common/text.h"
#include "supervisor/verdict.h"

#define DELETED " (deleted)"
/* A file that is being renamed may have another path by the time that the first is checked. */
#define NAMING_ATTEMPTS 4

int tb_start_route(const struct tb_call *call, int directory, struct tb_route *route)
{
	char start[TB_PROC_PATH_SIZE];

	route->thread = call->thread;
	route->start = AT_FDCWD;
	if (*route->path == '/')
		return 0;
	route->start = open(tb_callers_descriptor(call, directory, start), O_PATH | O_CLOEXEC);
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
static int name_descriptor(int fd, enum tb_lookup lookup, struct tb_place *place)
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
	return lookup & TB_ANY_NAME ? 0 : -EPERM;
}

static int find_object(const struct tb_route *route, enum tb_lookup lookup, struct tb_place *place)
{
	if (*route->path)
		place->object =
			tb_look_up(route->thread, route->start, route->path, lookup & TB_FOLLOW);
	else if ((place->object = fcntl(route->start, F_DUPFD_CLOEXEC, 0)) < 0)
		return -errno;
	return place->object < 0 ? place->object : name_descriptor(place->object, lookup, place);
}

static int find_entry(const struct tb_route *route, enum tb_lookup lookup, struct tb_place *place)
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
	place->parent = tb_look_up(route->thread, route->start, directory, true);
	result = place->parent < 0 ? place->parent : name_descriptor(place->parent, lookup, place);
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

/* O_CREAT makes the file that a dangling link names. */
static int follow_entry(pid_t thread, enum tb_lookup lookup, struct tb_place *place)
{
	struct tb_route next = { .thread = thread };

	for (int links = 0; place->object >= 0 && S_ISLNK(place->status.st_mode); links++) {
		ssize_t length = readlinkat(place->object, "", next.path, sizeof(next.path) - 1);
		int result;

		if (length < 0 || links == TB_LINKS_MAX)
			return length < 0 ? -errno : -ELOOP;
		next.path[length] = '\0';
		next.start = place->parent;
		place->parent = -1;
		tb_leave_place(place);
		result = find_entry(&next, lookup, place);
		tb_end_route(&next);
		if (result < 0)
			return result;
	}
	return 0;
}

int tb_find_place(const struct tb_route *route, enum tb_lookup lookup, struct tb_place *place)
{
	int result;

	place->object = place->parent = -1;
	result = (lookup & TB_ENTRY ? find_entry : find_object)(route, lookup, place);
	if (result == 0 && lookup & TB_ENTRY && lookup & TB_FOLLOW)
		result = follow_entry(route->thread, lookup, place);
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
