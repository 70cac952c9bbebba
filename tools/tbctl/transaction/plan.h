/* SPDX-License-Identifier: MIT */
/* The steps of a commit, and the files that record them. These functions die if they fail. */
#ifndef THREADBOX_TRANSACTION_PLAN_H
#define THREADBOX_TRANSACTION_PLAN_H

#include "transaction/store.h"
#include "tree/survey.h"

/* The letters are part of the store's format. */
enum action {
	SNAPSHOT = 'b',
	REMOVE = 'r',
	MAKE_DIRECTORY = 'd',
	PUT = 'p',
	SET_ATTRIBUTES = 'a',
};

/* A baseline's state with the mode S_IFMT matches no file. Its size is one of these reasons. */
enum lost_state {
	STATE_CHANGED,
	STATE_UNKNOWN,
	/* This is the only record, and stands for every path. */
	STATE_GIVEN_UP,
};

struct step {
	char action;
	char *path;
	struct stat before, after;
	size_t link; /* the number, from 1, of an earlier step that puts the same file; or 0 */
	/* The journal does not record these. */
	bool shares_inode; /* another step replaces or removes another name of the old file */
	bool tried;
	/* This is an enum progress, or 0. */
	char progress;
};

struct plan {
	struct step *steps;
	size_t count, room;
	size_t conflicts;
	/* This search tree holds the path of each conflict. */
	void *conflicted;
};

void plan_add(struct plan *plan, enum action action, const char *path, const struct stat *before,
	      const struct stat *after);
void plan_free(struct plan *plan);
/* Writes @plan to the store atomically: the file appears whole or not at all. */
void plan_write(const struct transaction *transaction, const char *name, const struct plan *plan);
/* Works like plan_write(), but a power cut may lose the file. */
void plan_write_unsynced(const struct transaction *transaction, const char *name,
			 const struct plan *plan);
struct plan plan_read(const struct transaction *transaction, const char *name);

/* Each of these writes the baseline, by which a plan tells what changed outside. */

/* Covers the paths that the command changed. The command must have ended. */
void baseline_work_out(const struct transaction *transaction, struct survey *survey,
		       struct moment *start);
/* Covers every file, and relies on no clock. The command must not have started. */
void baseline_take_whole(const struct transaction *transaction);
/* Makes every change a conflict. */
void baseline_give_up(const struct transaction *transaction);

/* Returns whether a directory of the upper layer hides the one beneath it. */
bool is_opaque(int directory);
/* Compares the held changes with the directory as it is now. Names and counts the conflicts. */
struct plan plan_make(const struct transaction *transaction);
void plan_conflict(struct plan *plan, const char *path);
bool plan_has_conflict(const struct plan *plan, const char *path);
/*
 * Compares two files' status. It ignores the ctime, which the commit itself changes when it removes
 * one of several links.
 */
bool same_metadata(const struct stat *left, const struct stat *right);
/* Compares the inode number and the ctime too, unless the file is a directory. */
bool is_untouched(const struct stat *then, const struct stat *now);
bool same_access(const struct stat *left, const struct stat *right);
/* Orders the keys of a search tree of strings. */
int by_text(const void *left, const void *right);
/* Lets tdestroy() free a search tree that does not own its keys. */
void free_nothing(void *node);

#endif
