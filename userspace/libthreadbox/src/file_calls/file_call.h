/* SPDX-License-Identifier: MIT */
/* A call that opens a file, or makes, moves or removes a name. See supervisor/call.h for limits. */
#ifndef THREADBOX_FILE_CALL_H
#define THREADBOX_FILE_CALL_H

#include "supervisor/verdict.h"

enum action { OPEN, CREAT, TRUNCATE, WATCH, MKDIR, MKNOD, SYMLINK, UNLINK, RMDIR, RENAME, LINK };

struct file_call {
	struct tb_call *call;
	enum action action;
	int flags;
	/* This is the argument after the path and the flags: a mode or a length. */
	uint64_t value;
	struct tb_route routes[2];
	struct tb_place places[2];
	/* A lookup has failed with this negative errno, unless it is 0. */
	int unfound;
	bool is_dry_run, is_refused, is_beyond_landlock;
};

/* perform.c: these use the places that have been found and judged, and no path. */

long tb_open_for_caller(const struct file_call *file, mode_t mode);
/* This returns -1 and sets errno if it fails. */
int tb_change_names(const struct file_call *file, mode_t mode, const char *link_text);
void tb_leave_places(struct file_call *file);

/* making.c */

/* Answers a call that makes a name, where Landlock has been told to refuse them all. */
long tb_make_entry(struct file_call *file);

/* survey.c */

/* What lies above a place. Rules are known by their inodes here, as Landlock knows them. */
struct tb_survey {
	/* This is the THREADBOX_RULE_* of the nearest read, write or hide rule on a file, or 0. */
	uint32_t kind;
	bool is_beneath_write;
	/* A rule by name matches, nearer than that rule. */
	bool is_named;
	/* The place is a directory that a rule by name spells out, or would be. */
	bool is_on_way;
	/* This is the innermost pattern whose "**" reaches the place, or NULL. */
	const struct tb_path_rule *scope;
	/* A directory above the place could not be examined. */
	bool is_partial;
};

struct tb_survey tb_survey(const struct threadbox_policy *policy, const struct tb_place *place);
/* Returns whether the survey has found a hide rule or an island. */
bool tb_is_guarded(const struct tb_survey *survey);
/* Returns whether any sandbox may open the file, which exists. */
bool tb_is_open_to_all(const struct tb_call *call, const struct tb_place *place);
/* Returns whether the place is on a filesystem that stores files, unlike /proc and /sys. */
bool tb_is_stored(const struct tb_place *place);

#endif
