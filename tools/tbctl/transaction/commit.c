// SPDX-License-Identifier: MIT
/* Carrying out a journal. Any step may be repeated, so recovery starts again from the first. */

#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/output.h"
#include "transaction/progress.h"
#include "transaction/step.h"
#include "tree/sync.h"

/* This is the exit status by which a child tells changes_abandon() to keep what is unapplied. */
#define KEEP_FILES 3

static int by_old_inode(const void *left, const void *right)
{
	ino_t first = ((const struct step *)left)->before.st_ino;
	ino_t second = ((const struct step *)right)->before.st_ino;

	return (first > second) - (first < second);
}

static void find_shared_inodes(struct plan *plan)
{
	void *seen = NULL;

	for (size_t i = 0; i < plan->count; i++) {
		struct step *step = &plan->steps[i], *first;

		if ((step->action != REMOVE && step->action != PUT) || !step->before.st_mode)
			continue;
		first = *(struct step **)allocated(tsearch(step, &seen, by_old_inode));
		if (first != step)
			first->shares_inode = step->shares_inode = true;
	}
	tdestroy(seen, free_nothing);
}

static struct timespec journal_time(const struct transaction *transaction)
{
	return stat_place((struct place){ transaction->store_fd, "journal" }).st_mtim;
}

struct commit commit_open(const struct transaction *transaction)
{
	bool resumed = store_state(transaction) == STORE_COMMITTING;
	struct commit commit = {
		.plan = resumed ? plan_read(transaction, "journal") : plan_make(transaction),
		.upper = or_die(open_directory(transaction->store_fd, "upper"), "open",
				transaction->store),
		.directory = transaction->directory_fd,
		.progress = -1,
		.begun = journal_time(transaction),
		.resumed = resumed,
	};

	find_shared_inodes(&commit.plan);
	if (resumed)
		progress_read(transaction, &commit.plan);
	return commit;
}

int commit_close(struct commit *commit, int status)
{
	plan_free(&commit->plan);
	close(commit->upper);
	return status;
}

static void recover(const struct commit *commit)
{
	for (size_t i = 0; i < commit->plan.count; i++)
		step_recover(commit, &commit->plan.steps[i]);
}

void commit_find_late_conflicts(struct commit *commit)
{
	for (size_t i = 0; i < commit->plan.count; i++)
		if (step_is_disputed(commit, &commit->plan.steps[i]))
			plan_conflict(&commit->plan, commit->plan.steps[i].path);
}

/* Returns whether @path, or a directory above it, is in the search tree @paths. */
static bool is_at_or_beneath(const char *path, void *const *paths)
{
	char *ancestor = strdupa(path), *slash;

	while (!tfind(ancestor, paths, by_text)) {
		slash = strrchr(ancestor, '/');
		if (!slash)
			return false;
		*slash = '\0';
	}
	return true;
}

/* The steps that free space come first, so that a nearly full volume has room for the others. */
enum round { REMOVALS, SHRINKING_FILES, THE_REST, ROUNDS };

static enum round round_of(const struct commit *commit, const struct step *step)
{
	bool shrinks = step->action == PUT && !step->link && S_ISREG(step->before.st_mode) &&
		       step->after.st_size < step->before.st_size;
	struct place place;

	if (!shrinks)
		return step->action == REMOVE ? REMOVALS : THE_REST;
	/* If the file's directory was removed outside, a step of the last round makes it again. */
	place = place_open(commit->directory, step->path);
	place_close(place);
	return place.parent < 0 ? THE_REST : SHRINKING_FILES;
}

/* A conflict holds back only the steps at or beneath its path. */
static void take_steps(struct commit *commit)
{
	void *disputed = NULL;

	commit->plan.conflicts = 0;
	for (enum round round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < commit->plan.count; i++) {
			struct step *step = &commit->plan.steps[i];

			if (step->tried || round_of(commit, step) > round)
				continue;
			step->tried = true;
			if (is_at_or_beneath(step->path, &disputed) || step_take(commit, step))
				continue;
			plan_conflict(&commit->plan, step->path);
			allocated(tsearch(step->path, &disputed, by_text));
		}
	}
	tdestroy(disputed, free_nothing);
}

/*
 * Dies if the directory was moved. Its descriptor follows a rename, so the commit might otherwise
 * change a backup.
 */
static void expect_in_place(const struct transaction *transaction)
{
	struct stat opened = stat_place((struct place){ transaction->directory_fd, "." });
	struct stat at_path;

	if (stat(transaction->directory, &at_path) < 0 || at_path.st_dev != opened.st_dev ||
	    at_path.st_ino != opened.st_ino)
		die("%s was moved or replaced during the run", transaction->directory);
}

/* Each directory in which a step is taken has a step that sets its attributes. */
static int sync_changes(const struct commit *commit)
{
	struct sync_set files = { 0 };

	for (size_t i = 0; i < commit->plan.count && !files.needs_volume; i++) {
		const struct step *step = &commit->plan.steps[i];
		struct place place;

		if (step->action != PUT && step->action != SET_ATTRIBUTES)
			continue;
		place = place_open(commit->directory, step->path);
		sync_add(&files, place);
		place_close(place);
	}
	return sync_finish(&files, commit->directory);
}

static int apply(const struct transaction *transaction, bool force)
{
	struct commit commit;

	expect_in_place(transaction);
	commit = commit_open(transaction);
	commit.force = force;
	if (commit.resumed) {
		recover(&commit);
		commit_find_late_conflicts(&commit);
	}
	if (commit.plan.conflicts && !force)
		return commit_close(&commit, EXIT_FAILURE);
	if (!commit.resumed)
		plan_write(transaction, "journal", &commit.plan);
	commit.begun = journal_time(transaction);
	commit.progress = progress_open(transaction, &commit.plan);
	take_steps(&commit);
	close(commit.progress);
	or_die(sync_changes(&commit), "sync", transaction->directory);
	return commit_close(&commit,
			    commit.plan.conflicts ? EXIT_FAILURE : store_remove(transaction));
}

int changes_commit(const struct transaction *transaction)
{
	return apply(transaction, false);
}

int changes_force(const struct transaction *transaction)
{
	return apply(transaction, true);
}

/* A file that the command renamed or rewrote may by now exist only among the changes. */
static bool may_hold_only_copy(const struct commit *commit)
{
	bool vacated = false, unapplied = false;

	for (size_t i = 0; i < commit->plan.count; i++) {
		const struct step *step = &commit->plan.steps[i];

		vacated = vacated || step_has_vacated(commit, step);
		unapplied = unapplied || (step->action == PUT && !step_is_done(commit, step));
	}
	return vacated && unapplied;
}

static void keep_unapplied_files(const struct transaction *transaction)
{
	uintmax_t number = stat_place((struct place){ transaction->store_fd, "upper" }).st_ino;
	char *kept = formatted("%s.kept-%ju", transaction->store, number);
	char *upper = path_join(transaction->store, "upper");

	or_die(rename(upper, kept), "make", kept);
	say("the commit had removed some files, so the ones that it had not yet added are kept in "
	    "%s: remove that when you have what you need", kept);
	free(upper);
	free(kept);
}

int changes_abandon(const struct transaction *transaction)
{
	if (store_state(transaction) != STORE_COMMITTING)
		return store_remove(transaction);
	/* A child reads the journal, so that tbctl survives a damaged one and can discard it. */
	fflush(NULL);
	if (!or_die(fork(), "tidy", transaction->directory)) {
		struct commit commit = commit_open(transaction);

		recover(&commit);
		_exit(commit_close(&commit, may_hold_only_copy(&commit) ? KEEP_FILES : 0));
	}
	if (wait_for_exit_status(-1) == KEEP_FILES)
		keep_unapplied_files(transaction);
	return store_remove(transaction);
}
