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

/* Begins a transaction, or dies. tbctl calls this before the keeper starts. */
struct transaction *transaction_begin(const char *directory);
/* Returns the directory's absolute path. */
const char *transaction_directory(const struct transaction *transaction);
/*
 * Overlays the directory, covers the store and re-enters the working directory, or dies. The keeper
 * calls this.
 */
void transaction_mount(struct transaction *transaction);
/*
 * Commits or discards the changes, and says which. tbctl calls this once every process of the
 * command is dead. @check may be NULL.
 */
enum transaction_end transaction_finish(struct transaction *transaction, bool succeeded,
					bool dry_run, const char *check);

#endif
