// SPDX-License-Identifier: MIT
/* Showing a file at another place. */

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/mounts.h"
#include "common/output.h"

#ifndef AT_RECURSIVE
#define AT_RECURSIVE 0x8000
#endif

int restrict_mount(int fd, const char *path, unsigned int flags, uint64_t attributes)
{
	struct mount_attr change = { .attr_set = attributes };

	return syscall(SYS_mount_setattr, fd, path, flags | AT_EMPTY_PATH, &change, sizeof(change));
}

int copy_mount(int fd, const char *path, uint64_t attributes)
{
	int mount = syscall(SYS_open_tree, fd, path,
			    OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);

	if (mount < 0 || !attributes || restrict_mount(mount, "", AT_RECURSIVE, attributes) == 0)
		return mount;
	close(mount);
	return -1;
}

int attach_mount(int mount, const char *path)
{
	int result;

	if (mount < 0)
		return -1;
	result = syscall(SYS_move_mount, mount, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH);
	close(mount);
	return result;
}

int make_mount_point(const char *top, const char *path, bool is_directory, mode_t directory_mode)
{
	char *copy = allocated(strdup(path)), *slash = copy + strlen(top);

	while (*slash && (slash = strchrnul(slash + 1, '/'), *slash)) {
		*slash = '\0';
		mkdir(copy, directory_mode);
		*slash = '/';
	}
	free(copy);
	if ((is_directory ? mkdir(path, directory_mode) : mknod(path, S_IFREG, 0)) < 0 &&
	    errno != EEXIST)
		return -1;
	return 0;
}
