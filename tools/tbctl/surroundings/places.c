// SPDX-License-Identifier: MIT
/* The private places: temporary directories and caches that only the command sees. */

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/mounts.h"
#include "common/namespaces.h"
#include "common/output.h"
#include "common/policies.h"
#include "surroundings/needs.h"
#include "surroundings/places.h"
#include "surroundings/terminals.h"

enum view {
	/* These two are the private places. A cache shows the real files, and drops its changes. */
	EMPTY,
	CACHE,
	/* These two show a part of the real directory beneath a private place. */
	READ_ONLY,
	WRITABLE,
};

struct region {
	char *path;
	enum view view;
	/* For a private place, this is the directory that it covers. */
	int original;
};

struct layout {
	const struct threadbox_policy *policy;
	/* A region comes after all that contain it. */
	struct region *regions;
	size_t count;
	/* This is a directory in memory, which holds what is written to the private places. */
	int store;
};

static bool is_private(const struct region *region)
{
	return region->view == EMPTY || region->view == CACHE;
}

/* Returns the innermost region around @path among the first @count, or NULL. */
static const struct region *region_around(const struct layout *layout, size_t count,
					  const char *path, bool only_private)
{
	while (count--) {
		const struct region *region = &layout->regions[count];

		if (tb_is_within(path, region->path) && (!only_private || is_private(region)))
			return region;
	}
	return NULL;
}

static bool has(const struct strings *paths, const char *path)
{
	for (size_t i = 0; i < paths->count; i++)
		if (!strcmp(paths->items[i], path))
			return true;
	return false;
}

static void add_region(struct layout *layout, const char *path, enum view view)
{
	struct region *region = &layout->regions[layout->count++];

	*region = (struct region){ allocated(strdup(path)), view, -1 };
	if (is_private(region) && (region->original = open(path, O_PATH | O_CLOEXEC)) < 0)
		die("cannot open %s: %s", path, strerror(errno));
}

/* A mount stops renames across it, so a path that is in sight already gets none. */
static void keep_in_sight(struct layout *layout, const char *path)
{
	const struct region *outer = region_around(layout, layout->count, path, false);

	if (!outer || outer->view == WRITABLE)
		return;
	if (policy_allows(layout->policy, THREADBOX_PROMISE_WPATH, "write", path))
		add_region(layout, path, WRITABLE);
	else if (outer->view == EMPTY)
		add_region(layout, path, READ_ONLY);
}

static void add_canonical(struct strings *paths, const char *path)
{
	char *canonical = realpath(path, NULL);

	if (canonical)
		strings_add(paths, canonical);
}

static struct strings find_temporary(const struct threadbox_policy *policy, const char *directory)
{
	struct strings temporary = { 0 };
	struct tb_named_path named;

	add_canonical(&temporary, "/tmp");
	if (!temporary.count)
		die("--private-tmp needs a directory at /tmp: make one");
	add_canonical(&temporary, "/var/tmp");
	add_canonical(&temporary, "/dev/shm");
	if (has(&temporary, directory) &&
	    policy_allows(policy, THREADBOX_PROMISE_WPATH, "write", directory))
		die("the working directory is %s, and the command gets an empty one of its own, so "
		    "all that it wrote would be lost: change to a directory beneath it", directory);
	for (size_t next = 0; tb_policy_next_path(policy, &next, &named);)
		if (named.opens_files && has(&temporary, named.path))
			say("warning: a rule names %s, but the command gets an empty one that ends "
			    "with the run: to share files, name a directory beneath it",
			    named.path);
	return temporary;
}

static void add_all(struct strings *paths, const struct strings *more)
{
	for (size_t i = 0; i < more->count; i++)
		strings_add(paths, formatted("%s", more->items[i]));
}

static void plan(struct layout *layout, const struct strings *temporary,
		 const struct strings *caches, const struct strings *shown)
{
	struct strings paths = { 0 };

	add_all(&paths, temporary);
	add_all(&paths, caches);
	add_all(&paths, shown);
	strings_sort_unique(&paths);
	layout->regions = allocated(calloc(paths.count, sizeof(*layout->regions)));
	for (size_t i = 0; i < paths.count; i++) {
		if (has(temporary, paths.items[i]))
			add_region(layout, paths.items[i], EMPTY);
		else if (has(caches, paths.items[i]))
			add_region(layout, paths.items[i], CACHE);
		else
			keep_in_sight(layout, paths.items[i]);
	}
	strings_clear(&paths);
}

/* Makes a directory in the store, and returns a path that leads to it. */
static char *make_in_store(const struct layout *layout, const char *use, size_t index, mode_t mode)
{
	char *path = formatted("/proc/self/fd/%d/%s-%zu", layout->store, use, index);

	if (mkdir(path, 0) < 0 || chmod(path, mode) < 0)
		die("cannot make a private directory: %s", strerror(errno));
	return path;
}

static int mount_empty(const struct layout *layout, size_t index)
{
	char *source = make_in_store(layout, "files", index, S_ISVTX | ACCESSPERMS);
	int result = attach_mount(copy_mount(AT_FDCWD, source, 0), layout->regions[index].path);

	free(source);
	return result;
}

static int mount_cache(const struct layout *layout, size_t index)
{
	const struct region *region = &layout->regions[index];
	char *upper = make_in_store(layout, "upper", index, S_IRWXU);
	char *work = make_in_store(layout, "work", index, S_IRWXU);
	char *options = formatted("userxattr,index=off,lowerdir=/proc/self/fd/%d,upperdir=%s,"
				  "workdir=%s", region->original, upper, work);
	int result = syscall(SYS_mount, "tbctl", region->path, "overlay", MS_NOSUID | MS_NODEV,
			     options);

	if (result < 0) {
		say("warning: cannot overlay the cache %s: %s. The command finds it empty: to let "
		    "it use and change the real one, add --write", region->path, strerror(errno));
		result = mount_empty(layout, index);
	}
	free(options);
	free(work);
	free(upper);
	return result;
}

static int mount_region(const struct layout *layout, size_t index)
{
	const struct region *region = &layout->regions[index];
	const struct region *outer = region_around(layout, index, region->path, false);
	const struct region *place = region_around(layout, index, region->path, true);
	struct stat status = { .st_mode = S_IFDIR };
	int copy = -1;

	if (!is_private(region)) {
		copy = copy_mount(place->original, region->path + strlen(place->path) + 1,
				  region->view == READ_ONLY ? MOUNT_ATTR_RDONLY : 0);
		if (copy < 0 || fstat(copy, &status) < 0)
			return -1;
	}
	if (outer && outer->view == EMPTY &&
	    make_mount_point(outer->path, region->path, S_ISDIR(status.st_mode), S_IRWXU) < 0)
		return -1;
	if (!is_private(region))
		return attach_mount(copy, region->path);
	return region->view == CACHE ? mount_cache(layout, index) : mount_empty(layout, index);
}

/* The store is mounted at /tmp, where the private /tmp then covers it. */
static void mount_regions(struct layout *layout)
{
	if (syscall(SYS_mount, "tbctl", "/tmp", "tmpfs", MS_NOSUID | MS_NODEV, "mode=700") < 0 ||
	    (layout->store = open("/tmp", O_PATH | O_CLOEXEC)) < 0)
		die_of_namespaces("mount a private /tmp");
	for (size_t i = 0; i < layout->count; i++)
		if (mount_region(layout, i) < 0)
			die("cannot mount %s for the command: %s", layout->regions[i].path,
			    strerror(errno));
	close(layout->store);
}

/* Returns whether it made an empty file or directory, which it does only in an empty place. */
static bool make_stand_in(const struct layout *layout, const char *path, bool is_directory)
{
	const struct region *outer = region_around(layout, layout->count, path, false);

	return outer && outer->view == EMPTY && access(path, F_OK) < 0 &&
	       make_mount_point(outer->path, path, is_directory, S_IRWXU) == 0;
}

static void make_stand_ins(const struct layout *layout, const struct needs *needs)
{
	for (size_t i = 0; i < needs->directories.count; i++)
		make_stand_in(layout, needs->directories.items[i], true);
	for (size_t i = 0; i < needs->files.count; i++)
		make_stand_in(layout, needs->files.items[i], false);
	for (size_t i = 0; i < needs->links.count; i++) {
		const char *link = needs->links.items[i];

		if (make_stand_in(layout, link, false) &&
		    (unlink(link) < 0 || symlink(needs->targets.items[i], link) < 0))
			die("cannot make the link %s for the command: %s", link, strerror(errno));
	}
}

static void allow_using(struct threadbox_policy *policy, const struct region *place)
{
	policy_allow_writing(policy, place->path);
	/* Programs meet through sockets in their temporary directory, as multiprocessing does. */
	if (place->view == EMPTY && !(tb_policy_promises(policy) & THREADBOX_PROMISE_UNIX)) {
		char *sockets = formatted("unix:%s", place->path);

		check_library(threadbox_policy_set(policy, "connect", sockets));
		check_library(threadbox_policy_set(policy, "bind", sockets));
		free(sockets);
	}
}

void mount_private_places(struct threadbox_policy *policy, const struct strings *caches,
			  const char *directory, const char *program)
{
	struct layout layout = { .policy = policy };
	struct strings temporary = find_temporary(policy, directory), writable = { 0 };
	struct needs needs = find_needs(policy, &temporary, directory, program);

	plan(&layout, &temporary, caches, &needs.shown);
	mount_regions(&layout);
	make_stand_ins(&layout, &needs);
	needs_clear(&needs);
	strings_clear(&temporary);
	mount_private_terminals(&writable);
	check_library(tb_policy_refresh(policy));
	for (size_t i = 0; i < layout.count; i++) {
		if (is_private(&layout.regions[i])) {
			allow_using(policy, &layout.regions[i]);
			close(layout.regions[i].original);
		}
		free(layout.regions[i].path);
	}
	for (size_t i = 0; i < writable.count; i++)
		policy_allow_writing(policy, writable.items[i]);
	strings_clear(&writable);
	free(layout.regions);
}
