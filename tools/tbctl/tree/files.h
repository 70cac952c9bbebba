/* SPDX-License-Identifier: MIT */
/* File operations through directory descriptors. None follows a symbolic link. */
#ifndef THREADBOX_TREE_FILES_H
#define THREADBOX_TREE_FILES_H

#include <dirent.h>
#include <stdbool.h>
#include <sys/stat.h>

struct place {
	int parent;
	const char *name;
};

/* Returns @result, or dies with "cannot @action @path" and errno if it is negative. */
int or_die(int result, const char *action, const char *path);
/* Joins @path and @name, leaving out a @path of ".". The caller frees the result. */
char *path_join(const char *path, const char *name);

int open_directory(int parent, const char *name);
/*
 * Opens the parent of @path beneath @top. The caller closes .parent, which is -1 with errno set if
 * a component on the way is not a directory.
 */
struct place place_open(int top, const char *path);
void place_close(struct place place);
/* Returns the file's status, with an st_mode of 0 if it does not exist. Dies on other errors. */
struct stat stat_place(struct place place);
bool is_same_file(const struct stat *left, const struct stat *right);
/* Returns false for "." and "..". */
bool is_child(const struct dirent *entry);
/* Orders an array of names. */
int by_name(const void *left, const void *right);
/* Returns the sorted names in @directory, without "." and "..", as a list that ends with NULL. */
char **list_names(int directory, const char *path);
void names_free(char **names);

/* Returns whether the errno value @error means that a volume or a quota is full. */
bool is_out_of_room(int error);
/* Returns -1 with errno if it fails. */
int remove_tree(struct place place);

#endif
