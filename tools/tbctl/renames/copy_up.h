/* SPDX-License-Identifier: MIT */
/* Moving a directory wholly into the overlay's upper layer, while it stays where it is. */
#ifndef THREADBOX_RENAMES_COPY_UP_H
#define THREADBOX_RENAMES_COPY_UP_H

/*
 * @path is relative to @top, where the overlay is mounted. Whether or not this succeeds, the
 * command sees the same names and contents throughout. It tells the user why if it fails.
 */
void copy_directory_up(const char *top, const char *path);

#endif
