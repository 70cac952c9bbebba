// SPDX-License-Identifier: MIT
/* Replacing or removing a file that others may be changing. */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "common/output.h"
#include "transaction/plan.h"
#include "transaction/swap.h"

#define WRITER_POLLS 25
#define WRITER_POLL_NANOSECONDS 10000000

static int rename_place(struct place from, struct place to, unsigned int flags)
{
	return renameat2(from.parent, from.name, to.parent, to.name, flags);
}

static int unlink_place(struct place place)
{
	return unlinkat(place.parent, place.name, 0);
}

int move_if_vacant(struct place from, struct place to)
{
	if (!rename_place(from, to, RENAME_NOREPLACE))
		return 0;
	/* NFS and some others take no flags for a rename, but a link never replaces a file. */
	if (errno == EINVAL && !linkat(from.parent, from.name, to.parent, to.name, 0))
		return unlink_place(from);
	if (errno == EPERM || errno == EOPNOTSUPP)
		return stat_place(to).st_mode ? CHANGED_OUTSIDE : rename_place(from, to, 0);
	return errno == EEXIST ? CHANGED_OUTSIDE : -1;
}

/*
 * Gives a process that opened the file just before it was moved the time to write. The kernel
 * refuses a read lease while a file is open for writing. The wait is short, because a daemon may
 * keep its file open for ever.
 */
static void wait_for_writers(struct place place)
{
	int fd = openat(place.parent, place.name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return;
	/* Whoever breaks the lease would otherwise kill this process. */
	signal(SIGIO, SIG_IGN);
	for (int polls = WRITER_POLLS; polls && fcntl(fd, F_SETLEASE, F_RDLCK) && errno == EAGAIN;
	     polls--)
		nanosleep(&(struct timespec){ .tv_nsec = WRITER_POLL_NANOSECONDS }, NULL);
	close(fd);
}

/* Gives the file that is aside a lasting name, because yet another change has taken its place. */
static int keep_both(const struct swap *swap)
{
	char *name = formatted("%.200s.kept-%ju", swap->target.name,
			       (uintmax_t)stat_place(swap->aside).st_ino);
	int result = move_if_vacant(swap->aside, (struct place){ swap->aside.parent, name });

	if (!result)
		say("%s changed twice outside the transaction: one version is beside it, as %s",
		    swap->path, name);
	free(name);
	return result ? -1 : 0;
}

/* Returns a file to the target's place, where the transaction's file @ours may be by now. */
static int put_back(const struct swap *swap, const struct stat *ours)
{
	int result = move_if_vacant(swap->aside, swap->target);
	struct stat state = stat_place(swap->target);

	if (result != CHANGED_OUTSIDE)
		return result;
	if (!same_metadata(&state, ours) ||
	    rename_place(swap->aside, swap->target, RENAME_EXCHANGE) < 0)
		return keep_both(swap);
	state = stat_place(swap->aside);
	return same_metadata(&state, ours) ? unlink_place(swap->aside) : keep_both(swap);
}

/*
 * The move has changed the file's ctime, and on an overlay perhaps its inode number, so the
 * descriptor @original is what identifies it.
 */
static bool is_aside_unchanged(const struct swap *swap, int original, const struct stat *seen)
{
	struct stat displaced, expected;

	if (S_ISREG(stat_place(swap->aside).st_mode))
		wait_for_writers(swap->aside);
	displaced = stat_place(swap->aside);
	return !fstat(original, &expected) && displaced.st_ino == expected.st_ino &&
	       same_metadata(&displaced, seen);
}

/* Renames the target aside with @flags, then removes it if it is as @seen, or moves it back. */
static int displace(const struct swap *swap, const struct stat *seen, unsigned int flags)
{
	int original = openat(swap->target.parent, swap->target.name,
			      O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat ours = stat_place(swap->aside), now;
	bool unchanged;

	if (original < 0)
		return errno == ENOENT ? CHANGED_OUTSIDE : -1;
	if (fstat(original, &now) || !is_untouched(seen, &now)) {
		close(original);
		return CHANGED_OUTSIDE;
	}
	if (rename_place(swap->target, swap->aside, flags) < 0) {
		close(original);
		return errno == ENOENT ? CHANGED_OUTSIDE : -1;
	}
	unchanged = is_aside_unchanged(swap, original, seen);
	close(original);
	return unchanged ? unlink_place(swap->aside) : put_back(swap, &ours) ?: CHANGED_OUTSIDE;
}

int remove_if_unchanged(const struct swap *swap, const struct stat *seen)
{
	int result = displace(swap, seen, 0);
	struct stat now;

	if (result >= 0 || !is_out_of_room(errno))
		return result;
	/* The volume has no room even for another name, so the file is judged where it is. */
	now = stat_place(swap->target);
	return is_untouched(seen, &now) ? unlink_place(swap->target) : CHANGED_OUTSIDE;
}

int replace_if_unchanged(const struct swap *swap, const struct stat *seen)
{
	return displace(swap, seen, RENAME_EXCHANGE);
}

int swap_recover(const struct swap *swap, const struct stat *before, const struct stat *after)
{
	struct stat left = stat_place(swap->aside);

	if (!left.st_mode)
		return 0;
	/* The old file goes back if the new one has not yet taken its place. */
	if (after->st_mode && same_metadata(&left, before) && !stat_place(swap->target).st_mode)
		return put_back(swap, after);
	if (same_metadata(&left, before) || same_metadata(&left, after))
		return unlink_place(swap->aside);
	return put_back(swap, after);
}
