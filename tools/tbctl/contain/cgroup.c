// SPDX-License-Identifier: MIT
/* A cgroup for one run. */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/output.h"
#include "contain/binding.h"
#include "contain/cgroup.h"

#define HIERARCHY "/sys/fs/cgroup"
#define PREFIX "tbctl-run-"
#define DIRECTORY (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

static char *own_cgroup(void)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	char *line = NULL, *path = NULL;
	size_t size = 0;

	if (!file)
		return NULL;
	while (!path && getline(&line, &size, file) > 0)
		if (!strncmp(line, "0::/", 4) && strncmp(line, "0::/..", 6))
			path = formatted(HIERARCHY "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
	free(line);
	fclose(file);
	return path;
}

/* A run locks its cgroup, so an unlocked one was left by a tbctl that was killed. */
static void remove_abandoned(DIR *parent)
{
	const struct dirent *entry;

	/* cppcheck-suppress readdirCalled */
	while ((entry = readdir(parent))) {
		int fd;

		if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)))
			continue;
		fd = openat(dirfd(parent), entry->d_name, DIRECTORY);
		if (fd < 0)
			continue;
		if (flock(fd, LOCK_EX | LOCK_NB) == 0)
			unlinkat(dirfd(parent), entry->d_name, AT_REMOVEDIR);
		close(fd);
	}
}

static bool can_create_in(DIR *parent)
{
	struct statfs system;

	return fstatfs(dirfd(parent), &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC &&
	       faccessat(dirfd(parent), "cgroup.procs", W_OK, 0) == 0;
}

static struct cgroup *make_beneath(const char *parent)
{
	struct cgroup *cgroup = allocated(calloc(1, sizeof(*cgroup)));

	/*
	 * This retries because another run may remove the new cgroup as abandoned before it is
	 * locked.
	 */
	for (int tries = 3; tries; tries--) {
		cgroup->path = formatted("%s/" PREFIX "XXXXXX", parent);
		cgroup->directory = mkdtemp(cgroup->path) ? open(cgroup->path, DIRECTORY) : -1;
		flock(cgroup->directory, LOCK_EX);
		cgroup->members = openat(cgroup->directory, "cgroup.procs", O_WRONLY | O_CLOEXEC);
		if (cgroup->members >= 0)
			return cgroup;
		close(cgroup->directory);
		free(cgroup->path);
	}
	free(cgroup);
	return NULL;
}

static bool can_write(const struct cgroup *cgroup, const char *file)
{
	return faccessat(cgroup->directory, file, W_OK, 0) == 0;
}

static struct cgroup *try_beneath(const char *path)
{
	DIR *parent = opendir(path);
	struct cgroup *cgroup = NULL;

	if (!parent)
		return NULL;
	if (can_create_in(parent)) {
		remove_abandoned(parent);
		cgroup = make_beneath(path);
	}
	closedir(parent);
	if (!cgroup || (can_write(cgroup, "memory.max") && can_write(cgroup, "pids.max")))
		return cgroup;
	cgroup_remove(cgroup);
	return NULL;
}

static bool write_setting(const struct cgroup *cgroup, const char *file, const char *text)
{
	int fd = openat(cgroup->directory, file, O_WRONLY | O_CLOEXEC);
	bool written = fd >= 0 && write(fd, text, strlen(text)) > 0;

	close(fd);
	return written;
}

static struct cgroup *try_beside(const char *own, bool *stays)
{
	char *parent = formatted("%s/..", own);
	struct cgroup *cgroup = try_beneath(parent);

	free(parent);
	*stays = cgroup && cgroup_binds(own, cgroup->directory);
	if (!*stays)
		return cgroup;
	cgroup_remove(cgroup);
	return NULL;
}

/* Returns whether tbctl is alone in its cgroup, and systemd's mark allows rearranging that. */
static bool is_delegated_to_us(const char *own)
{
	char mark, members[TEXT_SIZE], *path = formatted("%s/cgroup.procs", own), *rest;
	bool alone = read_text(AT_FDCWD, path, members) > 0 &&
		     strtol(members, &rest, 10) == getpid() && !strcmp(rest, "\n");

	free(path);
	return alone && getxattr(own, "user.delegate", &mark, 1) == 1 && mark == '1';
}

static void leave_refuge(struct cgroup *refuge)
{
	write_setting(refuge, "../cgroup.subtree_control", "-memory -pids");
	write_setting(refuge, "../cgroup.procs", "0");
	cgroup_remove(refuge);
}

/*
 * Only the root cgroup can have both processes and children with controllers, so tbctl first moves
 * into a child of its own cgroup.
 */
static struct cgroup *try_beneath_delegated(const char *own)
{
	struct cgroup *refuge = is_delegated_to_us(own) ? make_beneath(own) : NULL, *cgroup = NULL;

	if (!refuge)
		return NULL;
	if (write_setting(refuge, "cgroup.procs", "0") &&
	    write_setting(refuge, "../cgroup.subtree_control", "+memory +pids"))
		cgroup = try_beneath(own);
	if (cgroup)
		cgroup->refuge = refuge;
	else
		leave_refuge(refuge);
	return cgroup;
}

static bool set_limit(const struct cgroup *cgroup, const char *file, uint64_t value)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	return !value || write_setting(cgroup, file, text);
}

static bool set_limits(const struct cgroup *cgroup, const struct limits *limits)
{
	if (!set_limit(cgroup, "pids.max", limits->value[LIMIT_PROCESSES]))
		return false;
	if (!limits->value[LIMIT_MEMORY])
		return true;
	return set_limit(cgroup, "memory.max", limits->value[LIMIT_MEMORY]) &&
	       write_setting(cgroup, "memory.oom.group", "1") &&
	       (!can_write(cgroup, "memory.swap.max") ||
		write_setting(cgroup, "memory.swap.max", "0"));
}

struct cgroup *cgroup_create(const struct limits *limits, bool *stays)
{
	char *own = own_cgroup();
	struct cgroup *cgroup;

	if (!own)
		return NULL;
	cgroup = try_beneath(own) ?: try_beside(own, stays) ?: try_beneath_delegated(own);
	if (cgroup && !set_limits(cgroup, limits)) {
		cgroup_remove(cgroup);
		cgroup = NULL;
	}
	free(own);
	return cgroup;
}

/*
 * A read-only mount is not enough, because clone3() can put a child into any cgroup that the caller
 * can open.
 */
void cgroup_hide(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *entry;

	if (!mounts)
		die("cannot list the mounts: %s", strerror(errno));
	while ((entry = getmntent(mounts)))
		if (!strcmp(entry->mnt_type, "cgroup2") &&
		    mount("tbctl", entry->mnt_dir, "tmpfs", MS_RDONLY, "mode=555") < 0 &&
		    errno != ENOENT && errno != EACCES)
			die("cannot hide %s from the command: %s", entry->mnt_dir, strerror(errno));
	endmntent(mounts);
}

void cgroup_usage(const struct cgroup *cgroup, struct usage *usage)
{
	usage->user_time = read_keyed_number(cgroup->directory, "cpu.stat", "user_usec ");
	usage->system_time = read_keyed_number(cgroup->directory, "cpu.stat", "system_usec ");
	usage->out_of_memory = read_keyed_number(cgroup->directory, "memory.events", "oom ");
	usage->out_of_tasks = read_keyed_number(cgroup->directory, "pids.events", "max ");
}

uint64_t cgroup_peak_memory(const struct cgroup *cgroup)
{
	uint64_t peak = read_keyed_number(cgroup->directory, "memory.peak", "");
	uint64_t caches = read_keyed_number(cgroup->directory, "memory.stat", "active_file ") +
			  read_keyed_number(cgroup->directory, "memory.stat", "inactive_file ") +
			  read_keyed_number(cgroup->directory, "memory.stat", "slab_reclaimable ");

	return peak > caches ? peak - caches : 0;
}

void cgroup_remove(struct cgroup *cgroup)
{
	if (rmdir(cgroup->path) < 0)
		say("cannot remove the cgroup %s: %s", cgroup->path, strerror(errno));
	if (cgroup->refuge)
		leave_refuge(cgroup->refuge);
	close(cgroup->members);
	close(cgroup->directory);
	free(cgroup->path);
	free(cgroup);
}
