/* SPDX-License-Identifier: MIT */
/* Showing a file at another place. Each function returns -1 with errno set if it fails. */
#ifndef THREADBOX_COMMON_MOUNTS_H
#define THREADBOX_COMMON_MOUNTS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Adds MOUNT_ATTR_* bits to the mount at @path. @fd, @path and @flags are as for openat(). */
int restrict_mount(int fd, const char *path, unsigned int flags, uint64_t attributes);
/* Returns a detached mount of the file, with the mounts beneath it. @path may be empty. */
int copy_mount(int fd, const char *path, uint64_t attributes);
/* Puts a detached @mount at @path, and closes it. It may be the result of a failed call. */
int attach_mount(int mount, const char *path);
/* Makes @path, and the directories that lead to it from @top. */
int make_mount_point(const char *top, const char *path, bool is_directory, mode_t directory_mode);

#endif
