// SPDX-License-Identifier: MIT
/* Turning an overlay's upper layer into steps, and finding what changed outside meanwhile. */

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/output.h"
#include "transaction/copy.h"
#include "transaction/plan.h"

struct planner {
	struct plan plan, baseline;
};

static bool same_time(struct timespec left, struct timespec right)
{
	return left.tv_sec == right.tv_sec && left.tv_nsec == right.tv_nsec;
}

bool same_access(const struct stat *left, const struct stat *right)
{
	return left->st_mode == right->st_mode && left->st_uid == right->st_uid &&
	       left->st_gid == right->st_gid;
}

/* A directory's times and size are ignored, because its entries are compared one by one. */
bool same_metadata(const struct stat *left, const struct stat *right)
{
	return same_access(left, right) &&
	       (S_ISDIR(left->st_mode) ||
		(left->st_size == right->st_size && same_time(left->st_mtim, right->st_mtim)));
}

bool is_untouched(const struct stat *then, const struct stat *now)
{
	return same_metadata(then, now) &&
	       (S_ISDIR(now->st_mode) ||
		(then->st_ino == now->st_ino && same_time(then->st_ctim, now->st_ctim)));
}

static int by_path(const void *left, const void *right)
{
	return strcmp(((const struct step *)left)->path, ((const struct step *)right)->path);
}

static bool is_lost(const struct stat *state, enum lost_state why)
{
	return state->st_mode == S_IFMT && state->st_size == why;
}

static const struct stat *at_start(const struct planner *planner, const char *path)
{
	static const struct stat absent;
	const struct stat *first = &planner->baseline.steps->before;
	const struct step key = { .path = (char *)path };
	const struct step *found = bsearch(&key, planner->baseline.steps, planner->baseline.count,
					   sizeof(key), by_path);

	if (found)
		return &found->before;
	return is_lost(first, STATE_GIVEN_UP) ? first : &absent;
}

int by_text(const void *left, const void *right)
{
	return strcmp(left, right);
}

bool plan_has_conflict(const struct plan *plan, const char *path)
{
	return tfind(path, &plan->conflicted, by_text);
}

static void add_conflict(struct plan *plan, const char *path, const char *what)
{
	say("conflict: %s %s", path, what);
	plan->conflicts++;
	if (!plan_has_conflict(plan, path))
		allocated(tsearch(allocated(strdup(path)), &plan->conflicted, by_text));
}

void plan_conflict(struct plan *plan, const char *path)
{
	add_conflict(plan, path, "changed outside the transaction");
}

static void expect_untouched(struct planner *planner, const char *path, const struct stat *now)
{
	const struct stat *then = at_start(planner, path);

	if (is_lost(then, STATE_UNKNOWN) || is_lost(then, STATE_GIVEN_UP))
		add_conflict(&planner->plan, path, "may have changed outside the transaction");
	else if (!is_untouched(then, now))
		plan_conflict(&planner->plan, path);
}

static void plan_removal(struct planner *planner, struct place place, const char *path);

/* Plans to remove each entry of @directory whose name is not in @staged, which may be -1. */
static void plan_emptying(struct planner *planner, int directory, int staged, const char *path)
{
	char **names = list_names(directory, path);

	for (char **name = names; *name; name++) {
		char *child = path_join(path, *name);

		if (!stat_place((struct place){ staged, *name }).st_mode)
			plan_removal(planner, (struct place){ directory, *name }, child);
		free(child);
	}
	names_free(names);
}

static void plan_removal(struct planner *planner, struct place place, const char *path)
{
	struct stat now = stat_place(place);

	if (!now.st_mode)
		return;
	expect_untouched(planner, path, &now);
	if (S_ISDIR(now.st_mode)) {
		int directory = or_die(open_directory(place.parent, place.name), "open", path);

		plan_emptying(planner, directory, -1, path);
		close(directory);
	}
	plan_add(&planner->plan, REMOVE, path, &now, NULL);
}

bool is_opaque(int directory)
{
	char value;

	return fgetxattr(directory, OVERLAY_XATTRS "opaque", &value, 1) == 1 && value == 'y';
}

/*
 * If the overlay copied a directory up only because its contents changed, the directory keeps any
 * mode that it was given outside the transaction.
 */
static void merge_access(struct planner *planner, const char *path, const struct stat *now,
			 struct stat *after)
{
	const struct stat *then = at_start(planner, path);

	/* Without root, the overlay's top could not be given the directory's owner and group. */
	if (!strcmp(path, ".") && geteuid()) {
		after->st_uid = then->st_uid;
		after->st_gid = then->st_gid;
	}
	if (same_access(then, after)) {
		after->st_mode = now->st_mode;
		after->st_uid = now->st_uid;
		after->st_gid = now->st_gid;
	} else if (!same_access(now, after)) {
		expect_untouched(planner, path, now);
	}
}

/*
 * The baseline does not record xattrs. If a directory's ctime has changed, a difference in its
 * xattrs may therefore come from outside the transaction.
 */
static bool has_disputed_xattrs(const struct planner *planner, struct place staged,
				struct place target, const char *path)
{
	return !same_time(at_start(planner, path)->st_ctim, stat_place(target).st_ctim) &&
	       would_change_xattrs(staged, target);
}

static void plan_entry(struct planner *planner, struct place staged, struct place target,
		       const char *path, bool opaque);

static void plan_contents(struct planner *planner, struct place staged, struct place target,
			  const char *path, bool opaque)
{
	int upper = or_die(open_directory(staged.parent, staged.name), "open the held", path);
	char **names = list_names(upper, path);
	int lower = -1;

	opaque = opaque || is_opaque(upper);
	if (S_ISDIR(stat_place(target).st_mode))
		lower = or_die(open_directory(target.parent, target.name), "open", path);
	if (opaque && lower >= 0)
		plan_emptying(planner, lower, upper, path);
	for (char **name = names; *name; name++) {
		char *child = path_join(path, *name);

		plan_entry(planner, (struct place){ upper, *name }, (struct place){ lower, *name },
			   child, opaque);
		free(child);
	}
	names_free(names);
	close(upper);
	if (lower >= 0)
		close(lower);
}

static void plan_entry(struct planner *planner, struct place staged, struct place target,
		       const char *path, bool opaque)
{
	struct stat after = stat_place(staged), now = stat_place(target);
	bool is_whiteout = S_ISCHR(after.st_mode) && !after.st_rdev;
	size_t conflicts = planner->plan.conflicts;

	if (is_whiteout) {
		plan_removal(planner, target, path);
		return;
	}
	if (S_ISDIR(now.st_mode) && S_ISDIR(after.st_mode)) {
		/* A directory's size is of no use, so the field holds a digest of its xattrs. */
		now.st_size = xattrs_digest(target);
		merge_access(planner, path, &now, &after);
		if (planner->plan.conflicts == conflicts &&
		    has_disputed_xattrs(planner, staged, target, path))
			plan_conflict(&planner->plan, path);
	} else if (now.st_mode && (S_ISDIR(now.st_mode) || S_ISDIR(after.st_mode))) {
		plan_removal(planner, target, path);
	} else {
		expect_untouched(planner, path, &now);
	}
	if (!S_ISDIR(after.st_mode)) {
		plan_add(&planner->plan, PUT, path, &now, &after);
		return;
	}
	plan_add(&planner->plan, MAKE_DIRECTORY, path, &now, &after);
	plan_contents(planner, staged, target, path, opaque);
	plan_add(&planner->plan, SET_ATTRIBUTES, path, &now, &after);
}

static int by_inode(const void *left, const void *right)
{
	ino_t first = ((const struct step *)left)->after.st_ino;
	ino_t second = ((const struct step *)right)->after.st_ino;

	return (first > second) - (first < second);
}

void free_nothing(void *node)
{
	(void)node;
}

static void find_links(struct plan *plan)
{
	void *seen = NULL;

	for (size_t i = 0; i < plan->count; i++) {
		struct step *step = &plan->steps[i];
		const struct step *first;

		if (step->action != PUT || step->after.st_nlink < 2)
			continue;
		first = *(struct step **)allocated(tsearch(step, &seen, by_inode));
		if (first != step)
			step->link = first - plan->steps + 1;
	}
	tdestroy(seen, free_nothing);
}

struct plan plan_make(const struct transaction *transaction)
{
	struct planner planner = { .baseline = plan_read(transaction, "baseline") };
	struct place upper = { transaction->store_fd, "upper" };

	if (!planner.baseline.count || !S_ISDIR(stat_place(upper).st_mode))
		die("%s is damaged: it lacks the file \"baseline\" or the folder \"upper\"",
		    transaction->store);
	qsort(planner.baseline.steps, planner.baseline.count, sizeof(struct step), by_path);
	plan_entry(&planner, upper, (struct place){ transaction->directory_fd, "." }, ".", false);
	plan_free(&planner.baseline);
	find_links(&planner.plan);
	return planner.plan;
}
