/* SPDX-License-Identifier: MIT */
/*
 * Finding out afterwards how a tree stood at some moment. A file's ctime tells whether it has
 * changed since, but a directory's does not tell how: one entry may have been saved, or another
 * removed, or the directory renamed. So the survey notes each directory's status and names, a
 * little at a time. It keeps only what it can prove to be as it was at that moment.
 */
#ifndef THREADBOX_TREE_SURVEY_H
#define THREADBOX_TREE_SURVEY_H

#include "tree/files.h"
#include "tree/moment.h"

struct survey;

enum answer { NO, YES, UNKNOWN };

struct survey *survey_begin(int top, struct moment *moment);
/* Does about as much work as reading this many @names. Returns false once there is no more. */
bool survey_continue(struct survey *survey, int names);

/* Paths are relative to the top, which is ".". */

/* Answers whether the directory at @path held @name. */
enum answer survey_had_name(struct survey *survey, const char *path, const char *name);
/* Returns the status that the directory at @path had, or NULL if that is not known. */
const struct stat *survey_status(const struct survey *survey, const char *path);
/* Returns whether @now is known to be the directory that was at @path. */
bool survey_recognizes(const struct survey *survey, const char *path, const struct stat *now);

#endif
