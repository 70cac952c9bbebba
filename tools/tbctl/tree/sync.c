// SPDX-License-Identifier: MIT
/* Making files durable. */

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "tree/sync.h"

/* Returns the descriptor if it added a directory, and otherwise -1. */
static int add(struct sync_set *set, struct place place)
{
	const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
	struct stat state;
	int fd = -1;

	if (set->needs_volume || fstatat(place.parent, place.name, &state, AT_SYMLINK_NOFOLLOW)) {
		set->needs_volume = true;
		return -1;
	}
	if (!S_ISREG(state.st_mode) && !S_ISDIR(state.st_mode))
		return -1;
	if (set->count < SYNCED_SINGLY_MAX)
		fd = S_ISDIR(state.st_mode) ? open_directory(place.parent, place.name) :
					      openat(place.parent, place.name, flags);
	if (fd < 0)
		set->needs_volume = true;
	else
		set->fds[set->count++] = fd;
	return S_ISDIR(state.st_mode) ? fd : -1;
}

void sync_add(struct sync_set *set, struct place place)
{
	add(set, place);
}

void sync_add_tree(struct sync_set *set, struct place place)
{
	int directory = add(set, place);
	char **names;

	if (directory < 0)
		return;
	if (faccessat(directory, ".", X_OK, AT_EACCESS)) {
		set->needs_volume = true;
		return;
	}
	names = list_names(directory, place.name);
	for (char **name = names; *name; name++)
		sync_add_tree(set, (struct place){ directory, *name });
	names_free(names);
}

int sync_finish(struct sync_set *set, int volume)
{
	int error = 0;

	/* With all the writing under way first, one commit of the volume's journal covers it. */
	for (size_t i = 0; i < set->count; i++)
		sync_file_range(set->fds[i], 0, 0, SYNC_FILE_RANGE_WRITE);
	for (size_t i = 0; i < set->count; i++) {
		if (!set->needs_volume && fsync(set->fds[i]) < 0) {
			/* Some file systems cannot sync a directory. */
			set->needs_volume = errno == EINVAL;
			error = set->needs_volume ? error : errno;
		}
		close(set->fds[i]);
	}
	errno = error;
	return error ? -1 : set->needs_volume ? syncfs(volume) : 0;
}
