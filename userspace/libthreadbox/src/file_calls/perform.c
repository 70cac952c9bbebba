// SPDX-License-Identifier: MIT
/* Making a call on files for the caller, once it has been judged. */

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "file_calls/file_call.h"

long tb_open_for_caller(const struct file_call *file, mode_t mode)
{
	const struct tb_place *place = &file->places[0];
	int flags = file->flags | O_CLOEXEC | O_NOCTTY, fd;
	char path[TB_PROC_PATH_SIZE];
	long result;

	if (place->object >= 0)
		fd = open(tb_own_descriptor(place->object, path), flags & ~(O_CREAT | O_NOFOLLOW),
			  0);
	else
		fd = openat(place->parent, place->name,
			    flags | ((flags & O_TMPFILE) == O_TMPFILE ? 0 : O_EXCL), mode);
	if (fd < 0)
		return -errno;
	/*
	 * A thread of this process takes the descriptor itself, as a close() would drop its locks.
	 */
	if (tb_is_own_thread(file->call->thread)) {
		fcntl(fd, F_SETFD, (file->flags & O_CLOEXEC) ? FD_CLOEXEC : 0);
		return fd;
	}
	/* The caller must not go on before this copy is closed, or an exec could get ETXTBSY. */
	result = tb_give_descriptor(file->call, fd, file->flags & O_CLOEXEC);
	close(fd);
	return result;
}

int tb_change_names(const struct file_call *file, mode_t mode, const char *link_text)
{
	const struct tb_place *place = &file->places[0], *to = &file->places[1];
	char path[TB_PROC_PATH_SIZE];

	tb_own_descriptor(place->object, path);
	switch (file->action) {
	case TRUNCATE:
		return truncate(path, file->value);
	case MKDIR:
		return mkdirat(place->parent, place->name, mode);
	case MKNOD:
		return mknodat(place->parent, place->name,
			       (file->value & S_IFMT) | (mode & ALLPERMS), 0);
	case SYMLINK:
		return symlinkat(link_text, place->parent, place->name);
	case RENAME:
		return syscall(SYS_renameat2, place->parent, place->name, to->parent, to->name,
			       file->flags);
	case LINK:
		return linkat(AT_FDCWD, path, to->parent, to->name, AT_SYMLINK_FOLLOW);
	default:
		return unlinkat(place->parent, place->name,
				file->action == RMDIR ? AT_REMOVEDIR : 0);
	}
}

void tb_leave_places(struct file_call *file)
{
	tb_leave_place(&file->places[0]);
	tb_leave_place(&file->places[1]);
}
