/* SPDX-License-Identifier: MIT */
/* Turning uses into rules that will hold for the next run too. */
#ifndef THREADBOX_LEARN_RULES_H
#define THREADBOX_LEARN_RULES_H

#include "learn/profile.h"

/* Each adds rules to @profile, and takes out the promises that they stand for. */
void learn_path_rules(const struct lesson *lesson, struct profile *profile);
void learn_address_rules(const struct lesson *lesson, struct profile *profile);

/* Whether @path may be absent, or another object, when the command next starts. */
bool is_fleeting(const struct lesson *lesson, const char *path);
/* @path, or the nearest directory above it that has nothing fleeting in its path. */
char *lasting_path(const struct lesson *lesson, const char *path);
char *parent_path(const char *path);
/* Why a rule on the directory would grant too much, as "a home directory"; or NULL. */
const char *why_guarded(const char *directory);
/* Whether unrelated programs keep their files in it. */
bool is_shared(const char *directory);

#endif
