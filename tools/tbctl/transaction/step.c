// SPDX-License-Identifier: MIT
/* Taking one step of a commit, without overwriting what changed outside. */

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "transaction/copy.h"
#include "transaction/progress.h"
#include "transaction/step.h"
#include "transaction/swap.h"

#define TEMPORARY_NAME_SIZE 64
#define ROOM_POLLS 60
#define ROOM_POLL_NANOSECONDS 50000000

/* A step, with its places open. */
struct site {
	const struct commit *commit;
	const struct step *step;
	struct swap swap;
	/* A copy is at @partial until it is complete, so a file there can always be removed. */
	struct place staged, partial;
	/* This is the target's state when the step began. */
	struct stat now;
	char aside_name[TEMPORARY_NAME_SIZE], partial_name[TEMPORARY_NAME_SIZE];
};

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

/*
 * The temporary names are the same in every attempt to commit. The command cannot know them,
 * because the command ended before the journal was written.
 */
static void site_open(struct site *site, const struct commit *commit, const struct step *step)
{
	struct place target = open_parent(commit->directory, step->path);

	*site = (struct site){
		.commit = commit,
		.step = step,
		.swap = { target, { target.parent, site->aside_name }, step->path },
		.staged = step->action == REMOVE ? (struct place){ -1, "" } :
						   open_parent(commit->upper, step->path),
		.partial = { target.parent, site->partial_name },
		.now = stat_place(target),
	};
	snprintf(site->partial_name, TEMPORARY_NAME_SIZE, ".tbctl-%jd.%09ld",
		 (intmax_t)commit->begun.tv_sec, commit->begun.tv_nsec);
	snprintf(site->aside_name, TEMPORARY_NAME_SIZE, "%.40s-%td", site->partial_name,
		 step - commit->plan.steps);
}

static void site_close(const struct site *site)
{
	place_close(site->swap.target);
	place_close(site->staged);
}

static bool is_done(const struct site *site)
{
	mode_t mode = site->now.st_mode;

	switch (site->step->action) {
	case REMOVE:
		if (site->step->progress == PROGRESS_DONE)
			return true;
		/* A later step may have put a file where a directory was, or the reverse. */
		return !mode || S_ISDIR(mode) != S_ISDIR(site->step->before.st_mode);
	case MAKE_DIRECTORY:
		return S_ISDIR(mode);
	case PUT:
		return !stat_place(site->staged).st_mode;
	default:
		return false;
	}
}

/* Returns whether the target is already a link to @ours, as it may be after a kill. */
static bool is_linked_to(const struct site *site, struct place ours)
{
	struct stat file = stat_place(ours);

	return file.st_mode && file.st_dev == site->now.st_dev && file.st_ino == site->now.st_ino;
}

static bool is_later(struct timespec time, struct timespec than)
{
	return time.tv_sec == than.tv_sec ? time.tv_nsec > than.tv_nsec : time.tv_sec > than.tv_sec;
}

static bool is_as_planned(const struct site *site)
{
	const struct stat *before = &site->step->before, *now = &site->now;

	/* The commit itself changes a file's ctime when it removes another of the file's names. */
	if (site->step->shares_inode)
		return same_metadata(before, now);
	/* Inode numbers may not have survived the restart that interrupted the commit. */
	if (site->commit->resumed && !is_later(now->st_ctim, site->commit->begun))
		return same_metadata(before, now);
	return is_untouched(before, now);
}

/* Returns whether someone else made the directory that the step makes, and with other access. */
static bool is_foreign_directory(const struct site *site)
{
	mode_t mode = site->now.st_mode;

	if (S_ISDIR(site->step->before.st_mode))
		return false;
	if (!site->commit->resumed)
		return !same_access(&site->now, &site->step->after);
	/* An earlier attempt would have left it private, or finished it. */
	return mode & 077 && (mode ^ site->step->after.st_mode) & ACCESSPERMS;
}

/* A kill can come between the calls that set the owner, the ACL and the mode. */
static bool is_between(const struct stat *now, const struct stat *before, const struct stat *after)
{
	mode_t with_acl = (before->st_mode & ~ACCESSPERMS) | (after->st_mode & ACCESSPERMS);

	return (now->st_uid == before->st_uid || now->st_uid == after->st_uid) &&
	       (now->st_gid == before->st_gid || now->st_gid == after->st_gid) &&
	       (now->st_mode == before->st_mode || now->st_mode == after->st_mode ||
		now->st_mode == with_acl);
}

static bool has_disputed_attributes(const struct site *site)
{
	const struct stat *before = &site->step->before, *after = &site->step->after;

	if (!S_ISDIR(before->st_mode) || !S_ISDIR(site->now.st_mode))
		return false;
	if (!same_access(before, after) && !is_between(&site->now, before, after))
		return true;
	return site->step->progress != PROGRESS_STARTED && before->st_size < 0 &&
	       before->st_size != xattrs_digest(site->swap.target) &&
	       would_change_xattrs(site->staged, site->swap.target);
}

static bool is_disputed(const struct site *site)
{
	const struct step *step = site->step;
	bool resumed = site->commit->resumed;

	if (step->progress == PROGRESS_CONFLICT)
		return true;
	if (step->action == SET_ATTRIBUTES)
		return has_disputed_attributes(site);
	if (is_done(site))
		return step->action == MAKE_DIRECTORY && is_foreign_directory(site);
	if (is_linked_to(site, site->staged))
		return false;
	/* The file may be absent because of an earlier step, or of an earlier attempt. */
	if (!site->now.st_mode)
		return !resumed && step->before.st_mode &&
		       S_ISDIR(step->before.st_mode) == S_ISDIR(step->after.st_mode);
	return !is_as_planned(site) && !(resumed && same_metadata(&site->now, &step->after));
}

static int remove_target(const struct site *site)
{
	struct place target = site->swap.target;

	if (site->commit->force)
		return remove_tree(target);
	if (!S_ISDIR(site->now.st_mode))
		return remove_if_unchanged(&site->swap, &site->now);
	if (!unlinkat(target.parent, target.name, AT_REMOVEDIR) || errno == ENOENT)
		return 0;
	return errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR ? CHANGED_OUTSIDE : -1;
}

/* The step that sets the new directory's attributes is told the state that it should find. */
static int make_directory(const struct site *site, struct step *step)
{
	const struct plan *plan = &site->commit->plan;
	struct place target = site->swap.target;

	if (site->commit->force && remove_tree(target) < 0)
		return -1;
	if (mkdirat(target.parent, target.name, 0700) < 0)
		return errno == EEXIST ? CHANGED_OUTSIDE : -1;
	for (struct step *last = step + 1; last < plan->steps + plan->count; last++) {
		if (last->action != SET_ATTRIBUTES || strcmp(last->path, step->path))
			continue;
		last->before = stat_place(target);
		last->before.st_size = xattrs_digest(target);
		break;
	}
	return 0;
}

/* Only what the transaction changed is set, so that any other attribute keeps its present value. */
static int set_attributes(const struct site *site)
{
	struct stat after = site->step->after;

	if (!S_ISDIR(site->now.st_mode))
		return CHANGED_OUTSIDE;
	if (same_access(&site->step->before, &after)) {
		if (!would_change_xattrs(site->staged, site->swap.target))
			return copy_times(site->swap.target, &after);
		after.st_mode = site->now.st_mode;
		after.st_uid = site->now.st_uid;
		after.st_gid = site->now.st_gid;
	}
	return copy_attributes(site->staged, site->swap.target, &after);
}

/* Links an earlier name of the same file aside, unless someone else's file has that name. */
static bool link_to_earlier(const struct site *site)
{
	const struct stat *after = &site->step->after;
	struct site earlier;
	bool linked;

	if (!site->step->link)
		return false;
	site_open(&earlier, site->commit, &site->commit->plan.steps[site->step->link - 1]);
	linked = is_done(&earlier) && earlier.now.st_size == after->st_size &&
		 earlier.now.st_mtime == after->st_mtime &&
		 !linkat(earlier.swap.target.parent, earlier.swap.target.name,
			 site->swap.aside.parent, site->swap.aside.name, 0);
	site_close(&earlier);
	return linked;
}

/* Puts a complete copy aside. If that fails, @fitted is how many bytes there was room for. */
static int copy_aside(const struct site *site, off_t *fitted)
{
	struct place partial = site->partial, aside = site->swap.aside;
	int error;

	if (link_to_earlier(site))
		return 0;
	if (!copy_object(site->staged, partial, &site->step->after) &&
	    !renameat(partial.parent, partial.name, aside.parent, aside.name))
		return 0;
	error = errno;
	*fitted = stat_place(partial).st_blocks * DEV_BSIZE;
	unlinkat(partial.parent, partial.name, 0);
	errno = error;
	return -1;
}

static fsblkcnt_t free_blocks(int directory)
{
	struct statvfs volume;

	return fstatvfs(directory, &volume) ? 0 : volume.f_bavail;
}

/*
 * A removed file's space comes back late if the run's overlay is still being taken down, and on
 * some file systems always. So a copy that finds no room is tried again whenever more appears.
 */
static int copy_aside_patiently(const struct site *site, off_t *fitted)
{
	int directory = site->swap.target.parent;

	for (int polls = ROOM_POLLS;;) {
		fsblkcnt_t room = free_blocks(directory);
		int result = copy_aside(site, fitted), error = errno;

		if (!result || !is_out_of_room(error))
			return result;
		do {
			if (!polls--) {
				errno = error;
				return result;
			}
			nanosleep(&(struct timespec){ .tv_nsec = ROOM_POLL_NANOSECONDS }, NULL);
		} while (free_blocks(directory) <= room);
	}
}

/* On a file system that cannot exchange two files, the name is vacant for a moment. */
static int replace_in_two_moves(const struct site *site)
{
	struct place aside = site->swap.aside, partial = site->partial;

	return renameat(aside.parent, aside.name, partial.parent, partial.name) ?:
		       remove_if_unchanged(&site->swap, &site->now) ?:
		       move_if_vacant(partial, site->swap.target);
}

static int move_to_target(const struct site *site)
{
	struct place aside = site->swap.aside, target = site->swap.target;
	struct stat ours = stat_place(aside), left;
	int result, error;

	if (is_linked_to(site, aside))
		result = 0;
	else if (site->commit->force)
		result = renameat(aside.parent, aside.name, target.parent, target.name);
	else if (!site->now.st_mode)
		result = move_if_vacant(aside, target);
	else if ((result = replace_if_unchanged(&site->swap, &site->now)) < 0 && errno == EINVAL)
		result = replace_in_two_moves(site);
	error = errno;
	left = stat_place(aside);
	if (left.st_ino == ours.st_ino && same_metadata(&left, &ours))
		unlinkat(aside.parent, aside.name, 0);
	if (result)
		unlinkat(site->partial.parent, site->partial.name, 0);
	errno = error;
	return result;
}

static bool fits_without_target(const struct site *site, off_t fitted)
{
	struct stat ours = stat_place(site->staged);
	off_t freed = site->now.st_nlink == 1 ? site->now.st_blocks * DEV_BSIZE : 0;

	return freed && fitted + freed >= MIN(ours.st_size, ours.st_blocks * DEV_BSIZE);
}

/* The store keeps its file until the directory safely has one, so the step can start again. */
static int put(struct site *site)
{
	struct place staged = site->staged, target = site->swap.target;
	off_t fitted = 0;
	bool copied;
	int result;

	if (S_ISDIR(site->now.st_mode) && (result = remove_target(site)))
		return result;
	if (S_ISDIR(site->now.st_mode))
		site->now = (struct stat){ 0 };
	if (!site->now.st_mode && !site->commit->force &&
	    ((result = move_if_vacant(staged, target)) >= 0 || errno != EXDEV))
		return result;
	copied = linkat(staged.parent, staged.name, target.parent, site->aside_name, 0) < 0;
	result = (copied ? copy_aside_patiently(site, &fitted) : 0) ?: move_to_target(site);
	if (!result && copied && fsync(target.parent) < 0)
		return -1;
	if (!result)
		return unlinkat(staged.parent, staged.name, 0);
	if (result > 0 || !copied || !is_out_of_room(errno) || !fits_without_target(site, fitted))
		return result;
	/* The volume can hold either file but not both, so the old one goes first. */
	result = remove_target(site);
	site->now = (struct stat){ 0 };
	return result ?: put(site);
}

static int apply(struct site *site, struct step *step)
{
	if (!site->commit->force && is_disputed(site))
		return CHANGED_OUTSIDE;
	if (is_done(site))
		return 0;
	if (site->swap.target.parent < 0)
		return CHANGED_OUTSIDE;
	switch (step->action) {
	case REMOVE:
		return remove_target(site);
	case MAKE_DIRECTORY:
		return make_directory(site, step);
	case PUT:
		return strip_overlay_xattrs(site->staged) ?: put(site);
	default:
		if (would_change_xattrs(site->staged, site->swap.target))
			progress_record(site->commit->progress, &site->commit->plan, step,
					PROGRESS_STARTED);
		return set_attributes(site);
	}
}

static bool has_vacated(const struct site *site)
{
	const struct step *step = site->step;

	if (!step->before.st_mode || S_ISDIR(step->before.st_mode))
		return false;
	return step->action == REMOVE ? is_done(site) : step->action == PUT && !site->now.st_mode;
}

static bool ask(bool (*question)(const struct site *), const struct commit *commit,
		const struct step *step)
{
	struct site site;
	bool answer;

	site_open(&site, commit, step);
	answer = question(&site);
	site_close(&site);
	return answer;
}

bool step_is_done(const struct commit *commit, const struct step *step)
{
	return ask(is_done, commit, step);
}

bool step_is_disputed(const struct commit *commit, const struct step *step)
{
	return ask(is_disputed, commit, step);
}

bool step_has_vacated(const struct commit *commit, const struct step *step)
{
	return ask(has_vacated, commit, step);
}

bool step_take(const struct commit *commit, struct step *step)
{
	struct site site;
	int result;

	site_open(&site, commit, step);
	result = or_die(apply(&site, step), step->action == REMOVE ? "remove" : "commit",
			step->path);
	site_close(&site);
	if (result)
		progress_record(commit->progress, &commit->plan, step, PROGRESS_CONFLICT);
	else if (step->action == REMOVE && S_ISDIR(step->before.st_mode))
		progress_record(commit->progress, &commit->plan, step, PROGRESS_DONE);
	return !result;
}

void step_recover(const struct commit *commit, const struct step *step)
{
	struct site site;

	site_open(&site, commit, step);
	if (site.partial.parent >= 0)
		unlinkat(site.partial.parent, site.partial.name, 0);
	or_die(swap_recover(&site.swap, &step->before, &step->after), "restore", step->path);
	site_close(&site);
}
