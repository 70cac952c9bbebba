/* SPDX-License-Identifier: MIT */
/* The git option: rules for the repository of the working directory. */
#ifndef THREADBOX_GIT_H
#define THREADBOX_GIT_H

#include <threadbox_tool.h>

/*
 * If @directory has a .git, this lets the policy write that repository, wherever it lies, but for
 * the files through which git can be made to run a program.
 */
void allow_repository(struct threadbox_policy *policy, const char *directory);

#endif
