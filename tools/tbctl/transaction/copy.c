// SPDX-License-Identifier: MIT
/* Copying a file of any type, and its attributes. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "transaction/copy.h"
#include "transaction/owner.h"

#define PLACE_PATH_MAX (sizeof("/proc/self/fd/2147483647/") + NAME_MAX)
#define for_each_xattr(name, list, size) \
	for (const char *name = (list); name < (list) + (size); name += strlen(name) + 1)

/*
 * Builds a path through /proc, because the xattr calls that take a directory descriptor need Linux
 * 6.13.
 */
static void path_of(struct place place, char path[PLACE_PATH_MAX])
{
	snprintf(path, PLACE_PATH_MAX, "/proc/self/fd/%d/%s", place.parent, place.name);
}

static bool is_overlay_xattr(const char *name)
{
	return !strncmp(name, OVERLAY_XATTRS, strlen(OVERLAY_XATTRS));
}

/*
 * Returns whether a call failed, other than because this user or this file system cannot do that.
 */
static bool is_real_failure(int result)
{
	return result < 0 && errno != EPERM && errno != EACCES && errno != EOPNOTSUPP &&
	       errno != EINVAL;
}

int strip_overlay_xattrs(struct place place)
{
	char path[PLACE_PATH_MAX], list[XATTR_LIST_MAX];
	ssize_t size;

	path_of(place, path);
	size = llistxattr(path, list, sizeof(list));
	if (size < 0)
		return is_real_failure(size) ? -1 : 0;
	for_each_xattr(name, list, size)
		if (is_overlay_xattr(name) && lremovexattr(path, name) < 0)
			return -1;
	return 0;
}

/* Returns whether @other has each xattr that @one has, with the same value. */
static bool has_xattrs_of(struct place one, struct place other)
{
	char path[PLACE_PATH_MAX], other_path[PLACE_PATH_MAX];
	char list[XATTR_LIST_MAX], value[XATTR_SIZE_MAX], other_value[XATTR_SIZE_MAX];
	ssize_t size;

	path_of(one, path);
	path_of(other, other_path);
	size = llistxattr(path, list, sizeof(list));
	if (size < 0)
		return !is_real_failure(size);
	for_each_xattr(name, list, size) {
		ssize_t length = get_xattr(path, name, value);

		if (length >= 0 && !is_overlay_xattr(name) &&
		    (get_xattr(other_path, name, other_value) != length ||
		     memcmp(value, other_value, length)))
			return false;
	}
	return true;
}

/* This is FNV-1a. */
static uint64_t hash_bytes(uint64_t hash, const char *bytes, ssize_t length)
{
	for (ssize_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001b3;
	return hash;
}

/* The hashes of the xattrs are added up, because they are listed in no fixed order. */
off_t xattrs_digest(struct place place)
{
	char path[PLACE_PATH_MAX], list[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
	uint64_t sum = 0;
	ssize_t size;

	path_of(place, path);
	size = llistxattr(path, list, sizeof(list));
	for_each_xattr(name, list, size > 0 ? size : 0) {
		ssize_t length = get_xattr(path, name, value);

		sum += hash_bytes(hash_bytes(0xcbf29ce484222325, name, strlen(name) + 1), value,
				  length);
	}
	return -1 - (off_t)(sum % INT32_MAX);
}

bool same_default_acl(struct place left, struct place right)
{
	char path[PLACE_PATH_MAX], value[XATTR_SIZE_MAX], other_value[XATTR_SIZE_MAX];
	ssize_t length;

	path_of(left, path);
	length = get_xattr(path, DEFAULT_ACL, value);
	path_of(right, path);
	return get_xattr(path, DEFAULT_ACL, other_value) == length &&
	       (length < 0 || !memcmp(value, other_value, length));
}

/*
 * The overlay's top directory lacks any xattr that its maker could not set, so the real top
 * directory keeps its own xattrs.
 */
static bool keeps_own_xattrs(struct place place)
{
	return !strcmp(place.name, ".");
}

bool would_change_xattrs(struct place from, struct place to)
{
	return !has_xattrs_of(from, to) || (!keeps_own_xattrs(to) && !has_xattrs_of(to, from));
}

static int copy_xattrs(struct place from, struct place to)
{
	char source[PLACE_PATH_MAX], target[PLACE_PATH_MAX];
	char list[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
	ssize_t size;

	path_of(from, source);
	path_of(to, target);
	size = keeps_own_xattrs(to) ? 0 : llistxattr(target, list, sizeof(list));
	if (size < 0)
		return is_real_failure(size) ? -1 : 0;
	for_each_xattr(name, list, size)
		if (!is_overlay_xattr(name) && lgetxattr(source, name, NULL, 0) < 0 &&
		    errno == ENODATA && is_real_failure(lremovexattr(target, name)))
			return -1;
	size = llistxattr(source, list, sizeof(list));
	if (size < 0)
		return is_real_failure(size) ? -1 : 0;
	for_each_xattr(name, list, size) {
		ssize_t length = get_xattr(source, name, value);

		if (is_overlay_xattr(name))
			continue;
		if (is_real_failure(length < 0 ? -1 : set_xattr(target, name, value, length)))
			return -1;
	}
	return 0;
}

int copy_times(struct place to, const struct stat *state)
{
	const struct timespec times[] = { state->st_atim, state->st_mtim };

	return is_real_failure(utimensat(to.parent, to.name, times, AT_SYMLINK_NOFOLLOW)) ? -1 : 0;
}

/* The owner comes first, since changing it clears set-id bits and file capabilities. */
int copy_attributes(struct place from, struct place to, const struct stat *state)
{
	const int flags = AT_SYMLINK_NOFOLLOW;
	struct stat now = stat_place(to);

	if ((now.st_uid != state->st_uid || now.st_gid != state->st_gid) &&
	    is_real_failure(fchownat(to.parent, to.name, state->st_uid, state->st_gid, flags)))
		return -1;
	if (copy_xattrs(from, to) < 0)
		return -1;
	if (!S_ISLNK(state->st_mode) && stat_place(to).st_mode != state->st_mode &&
	    is_real_failure(fchmodat(to.parent, to.name, state->st_mode & ALLPERMS, flags)))
		return -1;
	return copy_times(to, state);
}

/* Copies only the data, so that a sparse file stays sparse. */
static int copy_data(int source, int target, off_t size)
{
	off_t offset = 0;

	while ((offset = lseek(source, offset, SEEK_DATA)) >= 0) {
		off_t end = lseek(source, offset, SEEK_HOLE);

		if (end < 0 || lseek(target, offset, SEEK_SET) < 0)
			return -1;
		while (offset < end)
			if (sendfile(target, source, &offset, end - offset) <= 0)
				return -1;
	}
	return errno == ENXIO ? ftruncate(target, size) : -1;
}

static int copy_file(struct place from, struct place to, const struct stat *state)
{
	int source = openat(from.parent, from.name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC), target;
	bool copied;

	if (source < 0)
		return -1;
	target = openat(to.parent, to.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	copied = target >= 0 && !copy_data(source, target, state->st_size) &&
		 !copy_attributes(from, to, state) && !fsync(target);
	close(source);
	if (target >= 0)
		close(target);
	return copied ? 0 : -1;
}

int copy_object(struct place from, struct place to, const struct stat *state)
{
	if (S_ISREG(state->st_mode))
		return copy_file(from, to, state);
	if (S_ISLNK(state->st_mode)) {
		char text[PATH_MAX + 1] = "";

		if (readlinkat(from.parent, from.name, text, PATH_MAX) < 0 ||
		    symlinkat(text, to.parent, to.name) < 0)
			return -1;
	} else if (mknodat(to.parent, to.name, state->st_mode, stat_place(from).st_rdev) < 0) {
		return -1;
	}
	return copy_attributes(from, to, state);
}
