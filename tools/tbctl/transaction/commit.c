// SPDX-License-Identifier: MIT
/* Carrying out a journal. Any step may be repeated, so recovery starts again from the first. */

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/output.h"
#include "transaction/plan.h"

struct commit {
	struct plan plan;
	int upper, directory;
	char *scratch; /* a copy has this name until it is complete */
	bool force;
};

static void place_close(struct place place)
{
	if (place.parent >= 0)
		close(place.parent);
}

/*
 * Opens the parent of @path. In the result, .parent is -1 if a directory on the way is gone, or is
 * no longer a directory.
 */
static struct place open_parent(int top, const char *path)
{
	struct place place = place_open(top, path);

	if (place.parent < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
		or_die(-1, "reach", path);
	return place;
}

static struct stat state_of(int top, const char *path)
{
	struct place place = open_parent(top, path);
	struct stat state = stat_place(place);

	place_close(place);
	return state;
}

static bool is_done(const struct commit *commit, const struct step *step, const struct stat *now)
{
	switch (step->action) {
	case REMOVE:
		/* A later step may have put a file where a directory was, or the reverse. */
		return !now->st_mode || S_ISDIR(now->st_mode) != S_ISDIR(step->before.st_mode);
	case MAKE_DIRECTORY:
		return S_ISDIR(now->st_mode);
	case PUT:
		return !state_of(commit->upper, step->path).st_mode;
	default:
		return false;
	}
}

/* Finds changes that were made to the directory after a commit was interrupted. */
static void find_late_conflicts(struct commit *commit)
{
	for (size_t i = 0; i < commit->plan.count; i++) {
		const struct step *step = &commit->plan.steps[i];
		struct stat now = state_of(commit->directory, step->path);

		if (step->action != SET_ATTRIBUTES && now.st_mode && !is_done(commit, step, &now) &&
		    !same_metadata(&now, &step->before) && !same_metadata(&now, &step->after))
			plan_conflict(&commit->plan, step->path);
	}
}

static int link_to_earlier(const struct commit *commit, const struct step *step, struct place to)
{
	struct place earlier =
		place_open(commit->directory, commit->plan.steps[step->link - 1].path);
	int result = earlier.parent < 0
			     ? -1
			     : linkat(earlier.parent, earlier.name, to.parent, to.name, 0);

	place_close(earlier);
	return result;
}

/* Copies a file out of the store, and removes the original only once the copy is on disk. */
static int put_copy(const struct commit *commit, const struct step *step, struct place staged,
		    struct place target)
{
	struct place scratch = { target.parent, commit->scratch };
	int result, error;

	unlinkat(scratch.parent, scratch.name, 0);
	result = step->link ? link_to_earlier(commit, step, scratch) :
			      copy_object(staged, scratch, &step->after);
	result = result ?: renameat(scratch.parent, scratch.name, target.parent, target.name);
	error = errno;
	/*
	 * This is needed after a success too, because renaming one link of a file onto another
	 * leaves both.
	 */
	unlinkat(scratch.parent, scratch.name, 0);
	errno = error;
	return result ?: fsync(target.parent) ?: unlinkat(staged.parent, staged.name, 0);
}

static int move_into_place(const struct commit *commit, const struct step *step,
			   struct place staged, struct place target)
{
	if (commit->force && S_ISDIR(stat_place(target).st_mode) && remove_tree(target) < 0)
		return -1;
	if (strip_overlay_xattrs(staged) < 0)
		return -1;
	if (!renameat(staged.parent, staged.name, target.parent, target.name))
		return 0;
	return errno == EXDEV ? put_copy(commit, step, staged, target) : -1;
}

static int apply_step(const struct commit *commit, const struct step *step, struct place target)
{
	struct place staged;
	int result;

	if (target.parent < 0)
		return -1;
	if (step->action == REMOVE && commit->force)
		return remove_tree(target);
	if (step->action == REMOVE)
		return unlinkat(target.parent, target.name,
				S_ISDIR(step->before.st_mode) ? AT_REMOVEDIR : 0);
	if (step->action == MAKE_DIRECTORY && commit->force && remove_tree(target) < 0)
		return -1;
	if (step->action == MAKE_DIRECTORY)
		return mkdirat(target.parent, target.name, 0700);
	staged = place_open(commit->upper, step->path);
	if (staged.parent < 0)
		return -1;
	result = step->action == PUT ? move_into_place(commit, step, staged, target) :
				       copy_attributes(staged, target, &step->after);
	place_close(staged);
	return result;
}

static void take_step(const struct commit *commit, const struct step *step)
{
	struct place target = open_parent(commit->directory, step->path);
	struct stat now = stat_place(target);

	if (!is_done(commit, step, &now))
		or_die(apply_step(commit, step, target),
		       step->action == REMOVE ? "remove" : "commit", step->path);
	place_close(target);
}

static struct commit commit_open(const struct transaction *transaction)
{
	bool resumed = store_state(transaction) == STORE_COMMITTING;

	return (struct commit){
		.plan = resumed ? plan_read(transaction, "journal") : plan_make(transaction),
		.upper = or_die(open_directory(transaction->store_fd, "upper"), "open",
				transaction->store),
		.directory = transaction->directory_fd,
	};
}

/*
 * Returns a temporary name that is the same in every attempt to commit. The command cannot know it,
 * because the command ended before the journal was written.
 */
static char *scratch_name(const struct transaction *transaction)
{
	struct timespec time =
		stat_place((struct place){ transaction->store_fd, "journal" }).st_mtim;

	return formatted(".tbctl-%jd.%09ld", (intmax_t)time.tv_sec, time.tv_nsec);
}

static int commit_close(struct commit *commit, int status)
{
	plan_free(&commit->plan);
	free(commit->scratch);
	close(commit->upper);
	return status;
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

static int apply(const struct transaction *transaction, bool force)
{
	bool resumed = store_state(transaction) == STORE_COMMITTING;
	struct commit commit;

	expect_in_place(transaction);
	commit = commit_open(transaction);
	commit.force = force;
	if (resumed)
		find_late_conflicts(&commit);
	if (commit.plan.conflicts && !force)
		return commit_close(&commit, EXIT_FAILURE);
	if (!resumed)
		plan_write(transaction, "journal", &commit.plan);
	commit.scratch = scratch_name(transaction);
	for (size_t i = 0; i < commit.plan.count; i++)
		take_step(&commit, &commit.plan.steps[i]);
	or_die(syncfs(commit.directory), "sync", transaction->directory);
	return commit_close(&commit, store_remove(transaction));
}

int changes_commit(const struct transaction *transaction)
{
	return apply(transaction, false);
}

int changes_force(const struct transaction *transaction)
{
	return apply(transaction, true);
}

int changes_abandon(const struct transaction *transaction)
{
	int fd = transaction->directory_fd;
	struct plan plan;
	char *scratch;

	if (store_state(transaction) != STORE_COMMITTING)
		return store_remove(transaction);
	scratch = scratch_name(transaction);
	/* A child reads the journal, so that tbctl survives a damaged one and can discard it. */
	fflush(NULL);
	if (!or_die(fork(), "tidy", transaction->directory)) {
		plan = plan_read(transaction, "journal");
		for (size_t i = 0; i < plan.count; i++) {
			struct place target = place_open(fd, plan.steps[i].path);

			if (target.parent >= 0)
				unlinkat(target.parent, scratch, 0);
			place_close(target);
		}
		_exit(EXIT_SUCCESS);
	}
	wait_for_exit_status(-1);
	free(scratch);
	return store_remove(transaction);
}

/* Returns the word to list a step with, or NULL if a user would not call the step a change. */
static const char *verb(const struct step *step)
{
	bool was_directory = S_ISDIR(step->before.st_mode);

	switch (step->action) {
	case REMOVE:
		return "removed";
	case MAKE_DIRECTORY:
		return was_directory ? NULL : "added";
	case PUT:
		return step->before.st_mode && !was_directory ? "changed" : "added";
	default:
		return was_directory && !same_access(&step->before, &step->after) ? "changed"
										  : NULL;
	}
}

int changes_list(const struct transaction *transaction)
{
	struct commit commit = commit_open(transaction);
	bool resumed = store_state(transaction) == STORE_COMMITTING;

	if (resumed)
		find_late_conflicts(&commit);
	for (size_t i = 0; i < commit.plan.count; i++) {
		const struct step *step = &commit.plan.steps[i];
		mode_t mode = step->action == REMOVE ? step->before.st_mode : step->after.st_mode;
		struct stat now = state_of(commit.directory, step->path);
		char *path;

		if (!verb(step) || (resumed && is_done(&commit, step, &now)))
			continue;
		path = as_text(step->path);
		printf("%-8s%s%s\n", verb(step), path, S_ISDIR(mode) ? "/" : "");
		free(path);
	}
	or_die(fflush(stdout), "write to", "standard output");
	return commit_close(&commit, commit.plan.conflicts ? EXIT_FAILURE : EXIT_SUCCESS);
}
