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

/* In tbctl, before the keeper starts. Dies if it cannot. */
struct transaction *transaction_begin(const char *directory);
/* It is absolute. */
const char *transaction_directory(const struct transaction *transaction);
/* In the keeper: overlays the directory, covers the store and re-enters the cwd, or dies. */
void transaction_mount(struct transaction *transaction);
/* In tbctl, once every process of the command is dead. Says what it did. @check may be NULL. */
enum transaction_end transaction_finish(struct transaction *transaction, bool succeeded,
					bool dry_run, const char *check);

#endif
