// SPDX-License-Identifier: MIT
/*
 * Writing the baseline: the state, when the run began, of each path that a commit would touch. It
 * is worked out when the command has ended, so that starting does not depend on the tree's size.
 */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/output.h"
#include "transaction/plan.h"

struct walk {
	struct plan baseline;
	struct survey *survey;
	struct moment *start;
};

/* A directory of the real tree, and what the upper layer has in its place. */
struct level {
	const char *path;
	/* @upper is -1 if the upper layer has no directory there. */
	int lower, upper;
	/* This directory is known to have been at this path at the start. */
	bool is_in_place;
	/* The commit would remove every entry that the upper layer lacks. */
	bool is_emptied;
};

/* No file has this type, so a commit takes whatever it finds at the path for a conflict. */
static void add_lost(struct plan *baseline, const char *path, const struct stat *now,
		     enum lost_state why)
{
	const struct stat state = {
		.st_mode = S_IFMT, .st_uid = now->st_uid, .st_gid = now->st_gid, .st_size = why,
	};

	plan_add(baseline, SNAPSHOT, path, &state, NULL);
}

static void finish(const struct transaction *transaction, struct plan *baseline)
{
	unlinkat(transaction->store_fd, "reserve", 0);
	plan_write_unsynced(transaction, "baseline", baseline);
	plan_free(baseline);
}

/* Returns whether no entry was added, removed or renamed here since the start. */
static bool has_original_names(const struct walk *walk, const struct level *level)
{
	struct stat state;

	return level->is_in_place && !fstat(level->lower, &state) &&
	       !changed_since(walk->start, &state);
}

static void walk_entry(struct walk *walk, const struct level *parent, const char *name);

static void walk_level(struct walk *walk, const struct level *level)
{
	char **names;

	if (level->upper >= 0) {
		names = list_names(level->upper, level->path);
		for (char **name = names; *name; name++)
			walk_entry(walk, level, *name);
		names_free(names);
	}
	if (!level->is_emptied)
		return;
	names = list_names(level->lower, level->path);
	for (char **name = names; *name; name++)
		if (!stat_place((struct place){ level->upper, *name }).st_mode)
			walk_entry(walk, level, *name);
	names_free(names);
}

static void walk_directory(struct walk *walk, const struct level *parent, const char *name,
			   const char *path, const struct stat *now)
{
	struct level level = {
		.path = path,
		.lower = open_directory(parent->lower, name),
		.upper = parent->upper < 0 ? -1 : open_directory(parent->upper, name),
	};
	const struct stat *then = survey_status(walk->survey, path);
	bool is_unchanged = parent->is_in_place && !changed_since(walk->start, now);
	struct stat opened;

	if (then || is_unchanged)
		plan_add(&walk->baseline, SNAPSHOT, path, then ?: now, NULL);
	else
		add_lost(&walk->baseline, path, now, STATE_UNKNOWN);
	if (level.lower >= 0 && !fstat(level.lower, &opened)) {
		level.is_in_place = is_same_file(&opened, now) &&
				    (is_unchanged || has_original_names(walk, parent) ||
				     survey_recognizes(walk->survey, path, now));
		level.is_emptied = parent->is_emptied || level.upper < 0 || is_opaque(level.upper);
		walk_level(walk, &level);
	}
	if (level.lower >= 0)
		close(level.lower);
	if (level.upper >= 0)
		close(level.upper);
}

/* A path that did not exist at the start gets no record, and nor does anything beneath it. */
static void walk_entry(struct walk *walk, const struct level *parent, const char *name)
{
	struct stat now = stat_place((struct place){ parent->lower, name });
	enum answer existed = survey_had_name(walk->survey, parent->path, name);
	char *path;

	if (existed == UNKNOWN && has_original_names(walk, parent))
		existed = now.st_mode ? YES : NO;
	if (existed == NO)
		return;
	path = path_join(parent->path, name);
	if (S_ISDIR(now.st_mode))
		walk_directory(walk, parent, name, path, &now);
	else if (now.st_mode ? changed_since(walk->start, &now) : existed == YES)
		add_lost(&walk->baseline, path, &now, STATE_CHANGED);
	else if (now.st_mode && parent->is_in_place)
		plan_add(&walk->baseline, SNAPSHOT, path, &now, NULL);
	else
		add_lost(&walk->baseline, path, &now, STATE_UNKNOWN);
	free(path);
}

void baseline_work_out(const struct transaction *transaction, struct survey *survey,
		       struct moment *start)
{
	struct walk walk = { .survey = survey, .start = start };
	const struct level top = {
		.path = ".",
		.lower = transaction->directory_fd,
		.upper = or_die(open_directory(transaction->store_fd, "upper"), "open",
				transaction->store),
		.is_in_place = true,
	};

	plan_add(&walk.baseline, SNAPSHOT, ".", survey_status(survey, "."), NULL);
	walk_level(&walk, &top);
	close(top.upper);
	finish(transaction, &walk.baseline);
}

static void add_tree(struct plan *baseline, struct place place, const char *path)
{
	struct stat state = stat_place(place);
	int directory;
	char **names;

	plan_add(baseline, SNAPSHOT, path, &state, NULL);
	if (!S_ISDIR(state.st_mode))
		return;
	directory = open_directory(place.parent, place.name);
	/* The command cannot look in there either. */
	if (directory < 0 && (errno == EACCES || errno == ENOENT))
		return;
	or_die(directory, "open", path);
	names = faccessat(directory, ".", X_OK, AT_EACCESS) ? allocated(calloc(1, sizeof(*names))) :
							      list_names(directory, path);
	for (char **name = names; *name; name++) {
		char *child = path_join(path, *name);

		add_tree(baseline, (struct place){ directory, *name }, child);
		free(child);
	}
	names_free(names);
	close(directory);
}

void baseline_take_whole(const struct transaction *transaction)
{
	struct plan baseline = { 0 };

	add_tree(&baseline, (struct place){ transaction->directory_fd, "." }, ".");
	finish(transaction, &baseline);
}

void baseline_give_up(const struct transaction *transaction)
{
	struct stat top = stat_place((struct place){ transaction->directory_fd, "." });
	struct plan baseline = { 0 };

	add_lost(&baseline, ".", &top, STATE_GIVEN_UP);
	finish(transaction, &baseline);
}
