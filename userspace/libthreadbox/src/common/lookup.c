// SPDX-License-Identifier: MIT
/*
 * Following a path as another thread would. The kernel takes /proc/self to mean whoever does the
 * lookup, and any symbolic link can lead there, as /dev/stdout does. So a path that has a link in
 * it is followed here, one name at a time.
 */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/lookup.h"
#include "common/text.h"

#define PROC_ROOT_INODE 1

struct walk {
	pid_t thread;
	int links;
};

static int walk_path(struct walk *walk, int start, const char *path, bool follows);

static int open_name(int directory, const char *name, int flags)
{
	int fd = openat(directory, name, O_PATH | O_CLOEXEC | flags);

	if (fd < 0)
		return -errno;
	return fd;
}

static int follow_link(struct walk *walk, int directory, const char *name)
{
	struct statfs filesystem;
	struct stat status;
	char text[PATH_MAX];
	ssize_t length;

	if (++walk->links > TB_LINKS_MAX)
		return -ELOOP;
	if (fstatfs(directory, &filesystem) < 0 || fstat(directory, &status) < 0)
		return -errno;
	if (filesystem.f_type == PROC_SUPER_MAGIC) {
		/* A process's own links, such as cwd, lead to a file whatever their text says. */
		if (status.st_ino != PROC_ROOT_INODE)
			return open_name(directory, name, 0);
		if (!strcmp(name, "self") || !strcmp(name, "thread-self")) {
			snprintf(text, sizeof(text), "%d", walk->thread);
			return open_name(directory, text, 0);
		}
	}
	/* The kernel will not follow some links, such as another user's in /tmp. */
	if (fstatat(directory, name, &status, 0) < 0 && (errno == EACCES || errno == ELOOP))
		return -errno;
	length = readlinkat(directory, name, text, sizeof(text) - 1);
	if (length < 0)
		return -errno;
	text[length] = '\0';
	return walk_path(walk, directory, text, true);
}

static int step(struct walk *walk, int directory, const char *name, bool follows)
{
	int fd = open_name(directory, name, O_NOFOLLOW);
	struct stat status;

	if (fd < 0 || !follows || fstat(fd, &status) < 0 || !S_ISLNK(status.st_mode))
		return fd;
	close(fd);
	return follow_link(walk, directory, name);
}

/* A slash at the end of a path asks for a directory, but not for the right to search it. */
static int keep_if_directory(int fd)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
		return fd;
	close(fd);
	return -ENOTDIR;
}

static int walk_path(struct walk *walk, int start, const char *path, bool follows)
{
	int here = open_name(start, *path == '/' ? "/" : ".", 0);

	while (here >= 0 && *path) {
		char name[NAME_MAX + 1];
		int next = -ENAMETOOLONG;
		size_t length;

		path += strspn(path, "/");
		length = strcspn(path, "/");
		if (!length)
			return keep_if_directory(here);
		if (length <= NAME_MAX) {
			tb_copy(name, path, length);
			path += length;
			next = step(walk, here, name, follows || *path);
		}
		close(here);
		here = next;
	}
	return here;
}

int tb_look_up(pid_t thread, int start, const char *path, bool follows)
{
	const struct open_how without_links = {
		.flags = O_PATH | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW),
		.resolve = RESOLVE_NO_SYMLINKS,
	};
	int fd = syscall(SYS_openat2, start, path, &without_links, sizeof(without_links));

	if (fd >= 0 || errno == ENOENT)
		return fd < 0 ? -ENOENT : fd;
	return walk_path(&(struct walk){ .thread = thread }, start, path, follows);
}
