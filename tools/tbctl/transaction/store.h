/* SPDX-License-Identifier: MIT */
/* Where a transaction's changes are held. docs/internals.md describes the format. */
#ifndef THREADBOX_TRANSACTION_STORE_H
#define THREADBOX_TRANSACTION_STORE_H

#include "transaction/transaction.h"

struct transaction {
	char *directory, *store;
	int directory_fd, store_fd;
	struct listing listing;
};

enum store_state {
	STORE_NONE,
	STORE_DEBRIS, /* tbctl was interrupted while making or removing it */
	STORE_RUNNING,
	STORE_HELD,
	STORE_COMMITTING,
};

/* Locks @directory, and opens its store if it has one. These functions die if they fail. */
struct transaction *store_find(const char *directory);
enum store_state store_state(const struct transaction *transaction);
bool store_has(const struct transaction *transaction, const char *name);
void store_create(struct transaction *transaction);
/* Fills a new store, and marks it as running. It needs the rights that run_as_owner() gives. */
void store_prepare(const struct transaction *transaction);
/* Marks the changes as fit to commit. */
void store_hold(const struct transaction *transaction);

/*
 * Runs @job in a child that can bypass the permissions of the caller's own files, as their owner
 * could with chmod. This is needed because the directory or the store may hold a directory of mode
 * 000. Returns the child's exit status.
 */
int run_as_owner(int (*job)(const struct transaction *), const struct transaction *transaction);
/* Works like run_as_owner(), but returns the child's pid once it calls let_parent_continue(). */
int start_as_owner(int (*job)(const struct transaction *), const struct transaction *transaction);
void let_parent_continue(void);
int wait_for_exit_status(int child);

/* Starts the background process, and returns when that has prepared the store. */
void background_start(const struct transaction *transaction);
/* Has it write the baseline, and end. Calling this or background_stop() again does nothing. */
void background_finish(const struct transaction *transaction);
void background_stop(void);

/* These are the jobs that run_as_owner() can run. */
int store_prepare_check(const struct transaction *transaction);
int store_remove(const struct transaction *transaction);
int changes_list(const struct transaction *transaction);
int changes_list_json(const struct transaction *transaction);
int changes_commit(const struct transaction *transaction);
int changes_force(const struct transaction *transaction);
int changes_abandon(const struct transaction *transaction);

/* Prints what changes_list_json() would, for a store that has nothing to commit. */
void print_json_without_changes(const struct transaction *transaction);
/* Commits, and says how it went. Returns the exit status for `tbctl commit`. */
int commit_and_advise(const struct transaction *transaction, bool force);

#endif
