// SPDX-License-Identifier: MIT
/*
 * The overlay copies each file up itself, when its times are set. The directory is then marked as
 * opaque, and dropped from the kernel's cache, so that the next lookup finds no lower half. A
 * directory that is in use stays cached, and so does one in which the module holds a rule's file.
 */

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/output.h"
#include "renames/copy_up.h"
#include "transaction/transaction.h"
#include "tree/files.h"

/* Each level takes a descriptor. */
#define DEPTH_MAX 200
/* Another thread's lookup holds a directory in the cache for a moment. */
#define EVICTIONS 3

struct walk {
	uint64_t mount;
	/* A first walk only looks, so that nothing is copied if something cannot be. */
	bool copies;
};

static int examine(struct place place, struct statx *state)
{
	return statx(place.parent, place.name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
		     STATX_BASIC_STATS | STATX_MNT_ID, state);
}

/* The overlay refuses to copy a file whose owner or group has no id in the user namespace. */
static bool has_mapped_owner(const struct statx *state)
{
	return !geteuid() || (state->stx_uid == geteuid() && state->stx_gid == getegid());
}

static int copy_up(struct place place, const struct statx *state)
{
	const struct timespec times[] = {
		{ state->stx_atime.tv_sec, state->stx_atime.tv_nsec },
		{ .tv_nsec = UTIME_OMIT },
	};

	return utimensat(place.parent, place.name, times, AT_SYMLINK_NOFOLLOW) ? errno : 0;
}

/* An entry that the command removes meanwhile needs no copy. */
static bool is_gone(struct place place)
{
	struct statx state;

	return examine(place, &state) < 0 && errno == ENOENT;
}

/* The functions from here on return 0 or an errno. */

static int walk_tree(const struct walk *walk, struct place place, int depth);

static int walk_entries(const struct walk *walk, struct place place, int depth)
{
	int fd = open_directory(place.parent, place.name), error = 0;
	DIR *stream = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	if (!stream) {
		error = errno;
		if (fd >= 0)
			close(fd);
		return error;
	}
	/* cppcheck-suppress readdirCalled ; no other thread has this stream */
	while (!error && (errno = 0, entry = readdir(stream))) {
		if (is_child(entry))
			error = walk_tree(walk, (struct place){ fd, entry->d_name }, depth + 1);
		if (error == ENOENT && is_gone((struct place){ fd, entry->d_name }))
			error = 0;
	}
	error = error ?: errno;
	closedir(stream);
	return error;
}

static int walk_tree(const struct walk *walk, struct place place, int depth)
{
	struct statx state;
	int error;

	if (examine(place, &state) < 0)
		return errno;
	if (state.stx_mnt_id != walk->mount)
		return EBUSY;
	if (!has_mapped_owner(&state))
		return EOVERFLOW;
	if (depth > DEPTH_MAX)
		return ENAMETOOLONG;
	error = walk->copies ? copy_up(place, &state) : 0;
	return error || !S_ISDIR(state.stx_mode) ? error : walk_entries(walk, place, depth);
}

static int copy_contents(struct place place)
{
	struct statx parent;

	if (examine((struct place){ place.parent, "." }, &parent) < 0)
		return errno;
	return walk_tree(&(struct walk){ parent.stx_mnt_id, false }, place, 0) ?:
		       walk_tree(&(struct walk){ parent.stx_mnt_id, true }, place, 0);
}

/* Reconfiguring a file system, even with no change, drops its unused entries from the cache. */
static int drop_cached_entries(int top)
{
	int context = syscall(SYS_fspick, top, "", FSPICK_CLOEXEC | FSPICK_EMPTY_PATH), error;

	if (context < 0)
		return errno;
	error = syscall(SYS_fsconfig, context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0) ? errno : 0;
	close(context);
	return error;
}

static int detach_from_lower(int top, struct place place, const char *path)
{
	int links = transaction_make_opaque(path);

	if (links < 0)
		return -links;
	for (int i = 0; i < EVICTIONS; i++) {
		int error = drop_cached_entries(top);
		struct statx state;

		/* The overlay gives a link count of 1 to a directory that still has two halves. */
		if (error || examine(place, &state) < 0 || state.stx_nlink != 1 || links == 1)
			return error;
	}
	return EBUSY;
}

static const char *describe(int error)
{
	if (error == EBUSY)
		return "something in it is open, is a working directory, or is named by a rule";
	if (error == EOVERFLOW)
		return "something in it has another owner or group, which only root can copy";
	return strerror(error);
}

void copy_directory_up(const char *top, const char *path)
{
	static bool has_complained;
	int overlay = open_directory(AT_FDCWD, top), error;
	struct place place = place_open(overlay, path);

	error = place.parent < 0 ? errno :
				   copy_contents(place) ?: detach_from_lower(overlay, place, path);
	place_close(place);
	if (overlay >= 0)
		close(overlay);
	if (!error || error == ENOENT || has_complained)
		return;
	has_complained = true;
	say("the transaction cannot rename %s/%s in one step: %s; mv copes, by copying it", top,
	    path, describe(error));
}
