// SPDX-License-Identifier: MIT
/* A ruleset that is being made, and granting access in it without giving any to a guard. */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/error.h"
#include "landlock/abi.h"
#include "landlock/draft.h"
#include "policy/paths.h"

struct file {
	int fd;
	struct statx status;
};

int tb_noting_shortage(struct tb_draft *draft, int result)
{
	if (result < 0 && tb_is_shortage(errno) && !draft->error) {
		draft->error = errno;
		tb_fail_short(errno);
	}
	return result;
}

static int add_rule(struct tb_draft *draft, int fd, uint64_t access)
{
	const struct landlock_path_beneath_attr rule = { access & draft->handled, fd };

	if (!rule.allowed_access)
		return 0;
	return tb_noting_shortage(draft, syscall(SYS_landlock_add_rule, draft->fd,
						 LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
}

/* Takes over @fd, which may be the result of a failed open(). */
static bool take_file(struct tb_draft *draft, int fd, struct file *file)
{
	file->fd = tb_noting_shortage(draft, fd);
	if (fd < 0)
		return false;
	if (tb_noting_shortage(draft, tb_examine(fd, "", AT_EMPTY_PATH, &file->status)) == 0)
		return true;
	tb_close(fd);
	return false;
}

static bool open_and_note(struct tb_draft *draft, const char *path, int flags, struct file *file)
{
	bool found = take_file(draft, open(path, O_PATH | O_CLOEXEC | flags), file);

	tb_note_file(draft->evidence, path, (flags & O_NOFOLLOW) ? AT_SYMLINK_NOFOLLOW : 0,
		     found ? &file->status : NULL);
	return found;
}

static dev_t device_of(const struct file *file)
{
	return makedev(file->status.stx_dev_major, file->status.stx_dev_minor);
}

static struct tb_mark mark_of(const struct tb_draft *draft, const struct file *file)
{
	return tb_mark_of(draft->guards, device_of(file), file->status.stx_ino);
}

static bool find_path(int fd, char path[PATH_MAX])
{
	char link[64];
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/thread-self/fd/%d", fd);
	length = readlink(link, path, PATH_MAX - 1);
	path[length < 0 ? 0 : length] = '\0';
	return length > 0;
}

static bool is_hidden(const struct tb_draft *draft, int fd)
{
	char path[PATH_MAX];

	return draft->guards->hides && (!find_path(fd, path) || tb_is_hidden(draft->guards, path));
}

static int grant_file(struct tb_draft *draft, const struct file *file, uint64_t access);

static void grant_entry(struct tb_draft *draft, int directory, const char *name, uint64_t access)
{
	struct file entry;

	if (!strcmp(name, ".") || !strcmp(name, "..") ||
	    !take_file(draft, openat(directory, name, O_PATH | O_CLOEXEC | O_NOFOLLOW), &entry))
		return;
	if (!S_ISLNK(entry.status.stx_mode))
		grant_file(draft, &entry, access & ~mark_of(draft, &entry).here);
	close(entry.fd);
}

/* This function's frame holds the path, so that the recursion through the others stays small. */
static __attribute__((noinline)) void note_listing(struct tb_draft *draft, int directory, int error)
{
	char path[PATH_MAX];

	if (!find_path(directory, path))
		draft->evidence->is_whole = false;
	errno = error;
	if (!error) {
		tb_note_contents(draft->evidence, path);
	} else if (tb_noting_shortage(draft, -1) && !draft->error) {
		draft->error = EOPNOTSUPP;
		tb_fail(EOPNOTSUPP, "the compat backend cannot enforce hide or read beneath write "
			"without listing %.400s: %s: grant what is needed with narrower read and "
			"write rules, or boot a kernel with Threadbox", path, tb_describe(error));
	}
}

static void grant_entries(struct tb_draft *draft, int directory, uint64_t access)
{
	int fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *entries = fd < 0 ? NULL : fdopendir(fd);

	note_listing(draft, directory, entries ? 0 : errno);
	while (entries && !draft->error) {
		const struct dirent *entry;

		errno = 0;
		/* cppcheck-suppress readdirCalled ; no other thread has this stream */
		entry = readdir(entries);
		if (!entry && errno)
			note_listing(draft, directory, errno);
		if (!entry)
			break;
		grant_entry(draft, directory, entry->d_name, access);
	}
	if (entries)
		closedir(entries);
	else if (fd >= 0)
		close(fd);
}

/*
 * Landlock's rules only add up. So a directory above a guard cannot have the rights that the guard
 * takes away, and its entries get them one by one instead.
 */
static int grant_file(struct tb_draft *draft, const struct file *file, uint64_t access)
{
	uint64_t withheld = access & draft->handled & mark_of(draft, file).beneath;

	if (!S_ISDIR(file->status.stx_mode))
		return add_rule(draft, file->fd, access & FOR_FILES);
	if (withheld)
		grant_entries(draft, file->fd, withheld);
	return add_rule(draft, file->fd, access & ~withheld);
}

void tb_grant_open_file(struct tb_draft *draft, int fd, uint64_t access)
{
	if (!is_hidden(draft, fd))
		add_rule(draft, fd, access);
}

void tb_grant(struct tb_draft *draft, const char *path, uint64_t access, int flags)
{
	struct file file;

	if (draft->error || !(access & draft->handled) || !open_and_note(draft, path, flags, &file))
		return;
	if (!is_hidden(draft, file.fd))
		grant_file(draft, &file, access & ~mark_of(draft, &file).here);
	close(file.fd);
}

void tb_grant_more(struct tb_draft *draft, const char *path, uint64_t access, int flags)
{
	if (access & ~draft->everywhere)
		tb_grant(draft, path, access, flags);
}

int tb_grant_rule(struct tb_draft *draft, const struct tb_path_rule *rule, uint64_t access)
{
	struct file file;
	int error = open_and_note(draft, rule->path, 0, &file) ? 0 : errno;

	if (!error) {
		bool hidden = is_hidden(draft, file.fd);

		if (device_of(&file) != rule->device || file.status.stx_ino != rule->inode)
			error = ESTALE;
		else if (!(hidden && rule->kind == THREADBOX_RULE_GRANT) &&
			 grant_file(draft, &file, access | (hidden ? draft->everywhere : 0)) < 0)
			error = errno;
		tb_close(file.fd);
	}
	if (draft->error || (error && tb_check_object(rule) < 0))
		return -1;
	if (error)
		return tb_fail(EINVAL, "Landlock cannot put a rule there: %s: name another path",
			       tb_describe(error));
	return 0;
}
