/* SPDX-License-Identifier: MIT */
/* File operations through directory descriptors. None follows a symbolic link. */
#ifndef THREADBOX_TRANSACTION_FILES_H
#define THREADBOX_TRANSACTION_FILES_H

#include <dirent.h>
#include <stdbool.h>
#include <sys/stat.h>

#define OVERLAY_XATTRS "user.overlay."

struct place {
	int parent;
	const char *name;
};

/* Returns @result, or dies with "cannot @action @path" and errno if it is negative. */
int must(int result, const char *action, const char *path);
/* "." is the top, and is left out. The caller frees the result. */
char *path_join(const char *path, const char *name);

int open_directory(int parent, const char *name);
/* The caller closes .parent, which is -1 with errno if the way there is not all directories. */
struct place place_open(int top, const char *path);
/* An st_mode of 0 means that nothing is there. Dies of any other failure. */
struct stat look_at(struct place place);
/* Sorted, without "." and "..", and ended by NULL. */
char **names_in(int directory, const char *path);
void names_free(char **names);

/* Whether copy_attributes() would. */
bool would_change_xattrs(struct place from, struct place to);

/* Each returns -1 with errno if it fails. */
int remove_tree(struct place place);
int copy_object(struct place from, struct place to, const struct stat *state);
int copy_attributes(struct place from, struct place to, const struct stat *state);
int strip_overlay_xattrs(struct place place);

#endif
