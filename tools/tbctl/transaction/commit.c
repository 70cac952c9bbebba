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
	char *scratch; /* the name of a copy until it is whole */
	bool force;
};

static void place_close(struct place place)
{
	if (place.parent >= 0)
		close(place.parent);
}

/* .parent is -1 if a directory on the way is gone, or is now something else. */
static struct place reach(int top, const char *path)
{
	struct place place = place_open(top, path);

	if (place.parent < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
		must(-1, "reach", path);
	return place;
}

static struct stat state_of(int top, const char *path)
{
	struct place place = reach(top, path);
	struct stat state = look_at(place);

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

/* Somebody may have worked in the directory between the cut and the recovery. */
static void find_late_conflicts(struct commit *commit)
{
	for (size_t i = 0; i < commit->plan.count; i++) {
		const struct step *step = &commit->plan.steps[i];
		struct stat now = state_of(commit->directory, step->path);

		if (step->action != SET_ATTRIBUTES && now.st_mode && !is_done(commit, step, &now) &&
		    !looks_the_same(&now, &step->before) && !looks_the_same(&now, &step->after))
			plan_conflict(&commit->plan, step->path);
	}
}

static int link_to_earlier(const struct commit *commit, const struct step *step, struct place to)
{
	struct place first = place_open(commit->directory, commit->plan.steps[step->link - 1].path);
	int result = first.parent < 0 ? -1 : linkat(first.parent, first.name, to.parent, to.name, 0);

	place_close(first);
	return result;
}

/* The held file goes only once its copy is safe on disk. */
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
	/* Also after a success: renaming one link of a file onto another leaves both. */
	unlinkat(scratch.parent, scratch.name, 0);
	errno = error;
	return result ?: fsync(target.parent) ?: unlinkat(staged.parent, staged.name, 0);
}

static int put(const struct commit *commit, const struct step *step, struct place staged,
	       struct place target)
{
	if (commit->force && S_ISDIR(look_at(target).st_mode) && remove_tree(target) < 0)
		return -1;
	if (strip_overlay_xattrs(staged) < 0)
		return -1;
	if (!renameat(staged.parent, staged.name, target.parent, target.name))
		return 0;
	return errno == EXDEV ? put_copy(commit, step, staged, target) : -1;
}

static int change(const struct commit *commit, const struct step *step, struct place target)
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
	result = step->action == PUT ? put(commit, step, staged, target) :
				       copy_attributes(staged, target, &step->after);
	place_close(staged);
	return result;
}

static void take_step(const struct commit *commit, const struct step *step)
{
	struct place target = reach(commit->directory, step->path);
	struct stat now = look_at(target);

	if (!is_done(commit, step, &now))
		must(change(commit, step, target), step->action == REMOVE ? "remove" : "commit",
		     step->path);
	place_close(target);
}

static struct commit commit_open(const struct transaction *transaction)
{
	bool resumed = store_state(transaction) == STORE_COMMITTING;

	return (struct commit){
		.plan = resumed ? plan_read(transaction, "journal") : plan_make(transaction),
		.upper = must(open_directory(transaction->store_fd, "upper"), "open",
			      transaction->store),
		.directory = transaction->directory_fd,
	};
}

/* The same in every attempt, and unknown to the command, which ended before the journal began. */
static char *scratch_name(const struct transaction *transaction)
{
	struct timespec time = look_at((struct place){ transaction->store_fd, "journal" }).st_mtim;

	return formatted(".tbctl-%jd.%09ld", (intmax_t)time.tv_sec, time.tv_nsec);
}

static int commit_close(struct commit *commit, int status)
{
	plan_free(&commit->plan);
	free(commit->scratch);
	close(commit->upper);
	return status;
}

/* The descriptor follows a directory that is renamed, and might now lead to a backup. */
static void expect_in_place(const struct transaction *transaction)
{
	struct stat opened = look_at((struct place){ transaction->directory_fd, "." });
	struct stat named;

	if (stat(transaction->directory, &named) < 0 || named.st_dev != opened.st_dev ||
	    named.st_ino != opened.st_ino)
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
	must(syncfs(commit.directory), "sync", transaction->directory);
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
	/* In a child, so that a damaged journal can be discarded too. */
	fflush(NULL);
	if (!must(fork(), "tidy", transaction->directory)) {
		plan = plan_read(transaction, "journal");
		for (size_t i = 0; i < plan.count; i++) {
			struct place target = place_open(fd, plan.steps[i].path);

			if (target.parent >= 0)
				unlinkat(target.parent, scratch, 0);
			place_close(target);
		}
		_exit(EXIT_SUCCESS);
	}
	exit_status_of(-1);
	free(scratch);
	return store_remove(transaction);
}

/* NULL for a step that a reader would not call a change. */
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
		return was_directory && !same_access(&step->before, &step->after) ? "changed" : NULL;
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
	must(fflush(stdout), "write to", "standard output");
	return commit_close(&commit, commit.plan.conflicts ? EXIT_FAILURE : EXIT_SUCCESS);
}
