/* SPDX-License-Identifier: MIT */
/* A policy's guards, which are its hide rules and islands, and the directories above them. */
#ifndef THREADBOX_LANDLOCK_GUARDS_H
#define THREADBOX_LANDLOCK_GUARDS_H

#include "policy/policy.h"

/* A guard has one of these for each path at which a mount shows it. */
struct tb_guard {
	char *path;
	const struct tb_path_rule *rule;
};

/* What the guards take away at one file. The masks hold Landlock's rights. */
struct tb_mark {
	dev_t device;
	ino_t inode;
	/* The file is a guard, and does not get these rights from a rule above it. */
	uint64_t here;
	/* The file is a directory, and a guard beneath it must not get these rights. */
	uint64_t beneath;
};

struct tb_guards {
	/* These rules are on the files that the rules by name match. */
	struct tb_rules matches;
	struct tb_guard *list;
	struct tb_mark *marks;
	size_t count, mark_count;
	bool hides;
	/* This is a hash of the marks and matches, and 0 if there are none. */
	uint64_t digest;
};

/* Finds where the guards are now. Unless this fails, the caller calls tb_guards_clear(). */
int tb_find_guards(const struct threadbox_policy *policy, struct tb_guards *guards);
void tb_guards_clear(struct tb_guards *guards);
/* Both masks are 0 for a file that is no guard and is above none. */
struct tb_mark tb_mark_of(const struct tb_guards *guards, dev_t device, ino_t inode);
/* Returns whether a hide rule is on the canonical @path or above it. */
bool tb_is_hidden(const struct tb_guards *guards, const char *path);

#endif
