// SPDX-License-Identifier: MIT
/* The mounts that hide a path or make it read-only. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/mount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/mounts.h"
#include "common/output.h"
#include "covers/mounts.h"

/* A read-only mount would still let its devices be written, so they are closed too. */
#define READ_ONLY (MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV)
/* A cover's directories can be passed through, but not listed. */
#define PASSAGE 0111

enum view { AS_IT_IS, COVERED, FROZEN };

/* A region is what lies beneath one mount that was made here, or else the whole tree. */
struct region {
	const char *path;
	enum view view;
};

struct original {
	/* This is AT_FDCWD if the site's path will still lead to the file when its turn comes. */
	int fd;
	struct stat status;
};

struct job {
	const struct tb_sites *sites;
	/* These are the sites' files, as they were before any mount. */
	struct original *originals;
	/* These are the indexes of the sites that have write rules. */
	size_t *writable, writable_count;
	int null_device;
	bool writes_anywhere;
	const char *cwd;
	bool cwd_is_stale;
	/* This is the index of the first site that has not been dealt with. */
	size_t next;
};

static int attach(struct job *job, int mount, const char *path)
{
	job->cwd_is_stale |= tb_is_within(job->cwd, path);
	return attach_mount(mount, path);
}

/* Shows the file @source, or else the one at @path, with the mounts beneath it, at @path. */
static int bind_mount(struct job *job, int source, const char *path, uint64_t attributes)
{
	return attach(job, copy_mount(source, source == AT_FDCWD ? path : "", attributes), path);
}

static int empty_filesystem(void)
{
	int context = syscall(SYS_fsopen, "tmpfs", FSOPEN_CLOEXEC), mount;

	if (context < 0 ||
	    syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, "mode", "0111", 0) < 0 ||
	    syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	mount = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return mount;
}

static bool has_write_rule(const struct job *job, const struct stat *status)
{
	for (size_t i = 0; i < job->writable_count; i++) {
		const struct stat *writable = &job->originals[job->writable[i]].status;

		if (writable->st_ino == status->st_ino && writable->st_dev == status->st_dev)
			return true;
	}
	return false;
}

static bool is_mount_point(const char *path)
{
	struct statx status;

	return statx(AT_FDCWD, path, 0, 0, &status) == 0 &&
	       status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

/*
 * A mount point cannot be moved or removed. So each directory above a guard that the command could
 * move becomes one, or the command could put another file at the guard's path.
 */
static int pin_directories(struct job *job, const struct region *region, const char *guard)
{
	bool is_writable = job->writes_anywhere, can_move = false;
	int result = 0;

	for (const char *slash = guard; !result && slash; slash = strchr(slash + 1, '/')) {
		char *path = allocated(strndup(guard, slash == guard ? 1 : slash - guard));
		struct stat status;

		result = stat(path, &status);
		if (!result && can_move && strlen(path) > strlen(region->path) &&
		    !is_mount_point(path))
			result = bind_mount(job, AT_FDCWD, path, 0);
		is_writable = !result && (is_writable || has_write_rule(job, &status));
		can_move = is_writable && (status.st_uid == geteuid() || !access(path, W_OK));
		free(path);
	}
	return result;
}

static enum view view_of(enum tb_site_kind kind, enum view outer)
{
	if (kind == TB_HIDDEN)
		return COVERED;
	return kind == TB_ISLAND || (kind == TB_READABLE && outer == FROZEN) ? FROZEN : AS_IT_IS;
}

static int mount_site(struct job *job, const struct region *outer, const struct region *region,
		       const struct original *original)
{
	bool is_directory = S_ISDIR(original->status.st_mode);

	/* Nothing would see a mount on the root, and a read-only mount does not close a FIFO. */
	if (!strcmp(region->path, "/") ||
	    (region->view == FROZEN && !is_directory && !S_ISREG(original->status.st_mode))) {
		errno = EINVAL;
		return -1;
	}
	if (outer->view == AS_IT_IS && pin_directories(job, outer, region->path) < 0)
		return -1;
	if (outer->view == COVERED &&
	    make_mount_point(outer->path, region->path, is_directory, PASSAGE) < 0)
		return -1;
	if (region->view != COVERED)
		return bind_mount(job, original->fd, region->path,
				  region->view == FROZEN ? READ_ONLY : 0);
	if (is_directory)
		return attach(job, empty_filesystem(), region->path);
	/* Not even root can open a device on a mount without devices, but it can any plain file. */
	return bind_mount(job, job->null_device, region->path, READ_ONLY);
}

/* Deals with the sites in @outer. On failure, job->next is just past the site that failed. */
static int mount_region(struct job *job, const struct region *outer)
{
	const struct tb_site *list = job->sites->list;

	while (job->next < job->sites->count && tb_is_within(list[job->next].path, outer->path)) {
		size_t index = job->next++;
		struct region region = { list[index].path, view_of(list[index].kind, outer->view) };

		if (region.view == outer->view ||
		    (index && !strcmp(region.path, list[index - 1].path)))
			continue;
		if (mount_site(job, outer, &region, &job->originals[index]) < 0 ||
		    mount_region(job, &region) < 0)
			return -1;
	}
	if (outer->view != COVERED)
		return 0;
	if (tb_is_within(job->cwd, outer->path) && access(job->cwd, F_OK) < 0 &&
	    make_mount_point(outer->path, job->cwd, true, PASSAGE) < 0)
		return -1;
	return restrict_mount(AT_FDCWD, outer->path, 0, READ_ONLY);
}

/* A slash sorts first, so that all that is beneath a directory comes right after it. */
static int compare_sites(const void *left, const void *right)
{
	const struct tb_site *a = left, *b = right;
	const unsigned char *x = (const void *)a->path, *y = (const void *)b->path;

	while (*x && *x == *y)
		x++, y++;
	if (*x == *y)
		return (int)a->kind - (int)b->kind;
	return (*x == '/' ? 1 : 2 * *x) - (*y == '/' ? 1 : 2 * *y);
}

/* A pattern can match more files than may be open, so only those beneath a guard are held. */
static const char *note_originals(struct job *job)
{
	const struct tb_site *list = job->sites->list;
	const char *guard = NULL;

	for (size_t i = 0; i < job->sites->count; i++) {
		struct original *original = &job->originals[i];
		bool is_beneath_guard = guard && tb_is_within(list[i].path, guard);

		original->fd = AT_FDCWD;
		if (stat(list[i].path, &original->status) < 0 ||
		    (is_beneath_guard && list[i].kind != TB_HIDDEN &&
		     (original->fd = open(list[i].path, O_PATH | O_CLOEXEC)) < 0))
			return formatted("open %s", list[i].path);
		if (list[i].kind == TB_WRITABLE)
			job->writable[job->writable_count++] = i;
		if (!is_beneath_guard && (list[i].kind == TB_HIDDEN || list[i].kind == TB_ISLAND))
			guard = list[i].path;
	}
	return NULL;
}

static const char *mount_all(struct job *job)
{
	const struct region whole = { "/", AS_IT_IS };
	const struct tb_site *list = job->sites->list;

	if (mount_region(job, &whole) < 0)
		return formatted("mount over %s", list[job->next - 1].path);
	/* The old working directory would lead beneath the mounts. */
	return job->cwd_is_stale && chdir(job->cwd) < 0 ? formatted("enter %s", job->cwd) : NULL;
}

const char *mount_covers(struct tb_sites *sites, bool writes_anywhere)
{
	struct job job = { .sites = sites, .writes_anywhere = writes_anywhere };
	char cwd[PATH_MAX];
	const char *failure;
	int null_device;

	job.cwd = getcwd(cwd, sizeof(cwd));
	if (!job.cwd)
		return "find the working directory";
	null_device = open("/dev/null", O_PATH | O_CLOEXEC);
	if (null_device < 0)
		return "open /dev/null";
	job.null_device = null_device;
	job.originals = allocated(calloc(sites->count, sizeof(*job.originals)));
	job.writable = allocated(calloc(sites->count, sizeof(*job.writable)));
	qsort(sites->list, sites->count, sizeof(*sites->list), compare_sites);
	failure = note_originals(&job) ?: mount_all(&job);
	for (size_t i = 0; !failure && i < sites->count; i++)
		if (job.originals[i].fd >= 0)
			close(job.originals[i].fd);
	close(null_device);
	free(job.originals);
	free(job.writable);
	return failure;
}
