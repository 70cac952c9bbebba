/* SPDX-License-Identifier: MIT */
/* Holding a command's changes to a directory aside, and deciding what becomes of them. */
#ifndef THREADBOX_TRANSACTION_H
#define THREADBOX_TRANSACTION_H

#include <stdbool.h>

struct transaction;

enum transaction_end {
	TRANSACTION_COMMITTED,
	TRANSACTION_DISCARDED,
	TRANSACTION_DRY_RUN,
	TRANSACTION_VETOED,
	TRANSACTION_HELD,
};

/* Where a list of changes goes. By default it goes to standard output alone. */
struct listing {
	/* Unless it is 0, this descriptor gets "VERB PATH" and a NUL for each change. */
	int fd;
	bool quiet;
};

/* Begins a transaction, or dies. tbctl calls this before the keeper starts. */
struct transaction *transaction_begin(const char *directory);
/* Returns the directory's absolute path. */
const char *transaction_directory(const struct transaction *transaction);
/*
 * Overlays the directory, covers the store and re-enters the working directory, or dies. The keeper
 * calls this.
 */
void transaction_mount(struct transaction *transaction);

/* The keeper may ask these while the command runs. A path is relative to the directory. */

/* Returns whether the real tree, beneath the overlay, has a directory at @path. */
bool transaction_had_directory(const char *path);
/*
 * Makes the upper layer's directory at @path hide the real one. Returns its link count, or a
 * negative errno.
 */
int transaction_make_opaque(const char *path);

/* tbctl calls the rest once every process of the command is dead. */

/*
 * Ends the process that transaction_begin() started. Unless @needs_changes is set, the changes can
 * then only be discarded. This comes before the others, and a second call does nothing.
 */
void transaction_end_run(const struct transaction *transaction, bool needs_changes);
/* Returns false if some of the changes conflict with changes from outside. */
bool transaction_list(struct transaction *transaction, struct listing listing);
/* Makes a layer for the check's own changes, or dies. */
void transaction_prepare_check(const struct transaction *transaction);
/* Overlays the directory with the pending tree, and enters it. The check's keeper calls this. */
void transaction_mount_for_check(struct transaction *transaction);
/* Commits the changes or leaves them held, and says which. */
enum transaction_end transaction_commit(const struct transaction *transaction);
/*
 * Leaves the changes held for `tbctl commit`, and says so. The list of changes goes only to
 * @listing's descriptor, if it has one. Returns false, having said why, if it failed.
 */
bool transaction_hold(struct transaction *transaction, struct listing listing);
/* Drops the changes, and gives @reason. @leaky means that the command could also act elsewhere. */
void transaction_discard(const struct transaction *transaction, const char *reason, bool leaky);

#endif
