/* SPDX-License-Identifier: MIT */
/* Turning uses into rules that will hold for the next run too. */
#ifndef THREADBOX_LEARN_RULES_H
#define THREADBOX_LEARN_RULES_H

#include "learn/profile.h"

/* Each adds rules to @profile, and removes the promises that those rules replace. */
void learn_path_rules(const struct findings *findings, struct profile *profile);
void learn_address_rules(const struct findings *findings, struct profile *profile);

/* Returns whether @path may be absent, or another object, when the command next starts. */
bool is_transient(const struct findings *findings, const char *path);
/* Returns @path, or the nearest directory above it whose path has no transient component. */
char *stable_ancestor(const struct findings *findings, const char *path);
/* Returns the directory of code that @path is a part of, which a rule may cover whole; or NULL. */
char *code_directory(const char *path);
char *parent_path(const char *path);
/* Returns why a rule on the directory would grant too much, such as "a home directory", or NULL. */
const char *why_too_broad(const char *directory);
/* Returns whether unrelated programs keep their files in @directory. */
bool is_shared_directory(const char *directory);

#endif
