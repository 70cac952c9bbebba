// SPDX-License-Identifier: MIT
/* The beginning and the end of a transaction. */

#include <errno.h>
#include <mntent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/output.h"
#include "transaction/store.h"
#include "transaction/transaction.h"
#include "tree/files.h"

/* If this process exits now, the store of this transaction is useless and is removed. */
static const struct transaction *unfinished;
static pid_t owner;

static void discard_unfinished(void)
{
	const struct transaction *transaction = unfinished;

	unfinished = NULL;
	if (!transaction || getpid() != owner)
		return;
	background_stop();
	/* rmdir() comes first, so that an empty store is removed even if namespaces do not work. */
	if (rmdir(transaction->store) < 0)
		run_as_owner(store_remove, transaction);
}

/* Dies if anything is mounted beneath @directory, because an overlay would hide it. */
static void refuse_mounts_beneath(const char *directory)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;

	if (!mounts)
		die("cannot read /proc/self/mounts: %s; mount /proc", strerror(errno));
	while ((mount = getmntent(mounts)))
		if (tb_is_within(mount->mnt_dir, directory) && strcmp(mount->mnt_dir, directory))
			die("cannot overlay %s, since %s is mounted beneath it: name a directory "
			    "without mounts", directory, mount->mnt_dir);
	endmntent(mounts);
}

static void refuse_unwritable(const struct transaction *transaction)
{
	bool is_ours =
		stat_place((struct place){ transaction->directory_fd, "." }).st_uid == geteuid();

	if (access(transaction->directory, W_OK) < 0 && (errno != EACCES || !is_ours))
		die("changes to %s could not be committed: %s; name a directory that you can write",
		    transaction->directory, strerror(errno));
}

static void clear_old_store(struct transaction *transaction)
{
	enum store_state state = store_state(transaction);

	if (state == STORE_NONE)
		return;
	if (state == STORE_HELD || state == STORE_COMMITTING)
		die("an earlier transaction is pending: finish it with tbctl commit %s, or see "
		    "tbctl commit --help", as_shell_word(transaction->directory));
	if (run_as_owner(store_remove, transaction))
		exit(EXIT_TBCTL_FAILED);
	close(transaction->store_fd);
	free(transaction->store);
	transaction->store = NULL;
}

struct transaction *transaction_begin(const char *directory)
{
	struct transaction *transaction = store_find(directory);

	refuse_mounts_beneath(transaction->directory);
	refuse_unwritable(transaction);
	clear_old_store(transaction);
	store_create(transaction);
	unfinished = transaction;
	owner = getpid();
	atexit(discard_unfinished);
	background_start(transaction);
	return transaction;
}

const char *transaction_directory(const struct transaction *transaction)
{
	return transaction->directory;
}

void transaction_end_run(const struct transaction *transaction, bool needs_changes)
{
	if (needs_changes)
		background_finish(transaction);
	else
		background_stop();
}

bool transaction_list(struct transaction *transaction, struct listing listing)
{
	int status;

	transaction->listing = listing;
	status = run_as_owner(changes_list, transaction);
	if (status > EXIT_FAILURE)
		die("cannot list the changes to %s", transaction->directory);
	return status == EXIT_SUCCESS;
}

void transaction_prepare_check(const struct transaction *transaction)
{
	if (run_as_owner(store_prepare_check, transaction))
		exit(EXIT_TBCTL_FAILED);
}

void transaction_discard(const struct transaction *transaction, const char *reason, bool leaky)
{
	discard_unfinished();
	if (leaky)
		say("%s: nothing was applied to %s, but whatever the command did outside it stands",
		    reason, transaction->directory);
	else
		say("%s: %s is unchanged", reason, transaction->directory);
}

enum transaction_end transaction_commit(const struct transaction *transaction)
{
	unfinished = NULL;
	store_hold(transaction);
	return commit_and_advise(transaction, false) ? TRANSACTION_HELD : TRANSACTION_COMMITTED;
}

bool transaction_hold(struct transaction *transaction, struct listing listing)
{
	char *word = as_shell_word(transaction->directory);

	unfinished = NULL;
	store_hold(transaction);
	say("the changes are held: apply them with tbctl commit %s, or add --dry-run to list them "
	    "or --discard to drop them", word);
	free(word);
	transaction->listing = (struct listing){ .fd = listing.fd, .quiet = true };
	/* A conflict is no failure here: it is named now, and `tbctl commit` deals with it. */
	return !listing.fd || run_as_owner(changes_list, transaction) <= EXIT_FAILURE;
}

/*
 * Blocks signals such as Ctrl-C, which would leave the commit half done without a message. They
 * stay pending until tbctl exits.
 */
static void hold_back_interruptions(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGQUIT);
	sigprocmask(SIG_BLOCK, &signals, NULL);
}

int commit_and_advise(const struct transaction *transaction, bool force)
{
	enum store_state state;
	char *word;
	int status;

	hold_back_interruptions();
	status = run_as_owner(force ? changes_force : changes_commit, transaction);
	state = store_state(transaction);
	/*
	 * If only removing the store failed, the commit is complete, and the next run removes it.
	 */
	if (state != STORE_HELD && state != STORE_COMMITTING) {
		say("committed the changes to %s", transaction->directory);
		return EXIT_SUCCESS;
	}
	word = as_shell_word(transaction->directory);
	say("%s, and the changes are held in %s",
	    state == STORE_HELD ? "nothing was applied" : "the commit is unfinished",
	    transaction->store);
	if (status == EXIT_FAILURE)
		say("overwrite the conflicts with tbctl commit --force %s, or drop the %s", word,
		    state == STORE_HELD ? "changes with --discard" :
					  "changes that are left with --discard --force");
	else
		say("once the cause is mended, finish with tbctl commit %s", word);
	free(word);
	return status == EXIT_FAILURE ? status : EXIT_TBCTL_FAILED;
}
