// SPDX-License-Identifier: MIT
/* Enforcing hide rules and islands by mounts, as Landlock cannot do it exactly. */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/namespaces.h"
#include "common/output.h"
#include "covers/covers.h"
#include "covers/mounts.h"

static void warn(const char *cause, const char *cure)
{
	say("warning: %s. So Landlock enforces hide and read beneath write, and the directories "
	    "above those paths are closed too, apart from the entries that they have now: %s",
	    cause, cure);
}

static bool is_guarded(const struct tb_sites *sites, const char *path)
{
	for (size_t i = 0; i < sites->count; i++)
		if ((sites->list[i].kind == TB_HIDDEN || sites->list[i].kind == TB_ISLAND) &&
		    tb_is_within(path, sites->list[i].path))
			return true;
	return false;
}

/*
 * An inherited descriptor still belongs to the old mounts. Paths can start at a directory's, and a
 * file's can be opened again through /proc.
 */
static bool leads_around_mounts(const struct tb_sites *sites, int descriptors, const char *name)
{
	char path[PATH_MAX] = "";
	struct stat status;

	if (*name == '.' || fcntl(atoi(name), F_GETFD))
		return false;
	return fstat(atoi(name), &status) < 0 || S_ISDIR(status.st_mode) ||
	       readlinkat(descriptors, name, path, sizeof(path) - 1) < 0 || is_guarded(sites, path);
}

static bool descriptors_are_harmless(const struct tb_sites *sites)
{
	DIR *descriptors = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!descriptors)
		die("cannot list /proc/self/fd: %s; mount /proc", strerror(errno));
	/* cppcheck-suppress readdirCalled */
	while ((entry = readdir(descriptors)) &&
	       !leads_around_mounts(sites, dirfd(descriptors), entry->d_name))
		;
	if (entry) {
		char *cause = formatted("descriptor %s is a directory or lies beneath such a rule, "
					"and would lead around a mount", entry->d_name);

		warn(cause, "close it, or use a pipe");
		free(cause);
	}
	closedir(descriptors);
	return !entry;
}

/* Returns NULL, or the step that failed with errno set. */
static const char *enter_and_mount(struct tb_sites *sites, bool writes_anywhere)
{
	uid_t user = geteuid();
	gid_t group = getegid();
	bool needs_user_namespace = unshare(CLONE_NEWNS) < 0;
	const char *failure;

	/* In a user namespace, root would lose its rights over other users' files. */
	if (needs_user_namespace && (!user || unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0))
		return "make a mount namespace";
	if (needs_user_namespace && !map_own_ids(user, group))
		return "map the caller's ids";
	/* A later mount from outside could show a guard at another path. */
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return "make mounts private";
	failure = mount_covers(sites, writes_anywhere);
	if (!failure && needs_user_namespace && drop_capabilities() < 0)
		return "drop capabilities";
	return failure;
}

/* A namespace cannot be left again, and some systems refuse only its mounts. So a child tries. */
static bool mounts_work(struct tb_sites *sites, bool writes_anywhere)
{
	char cause[PATH_MAX + 256] = "";
	struct threadbox_sandbox outer;
	int ends[2];
	pid_t child;

	/* The attempt would be a violation. */
	if (threadbox_current(&outer)) {
		warn("tbctl is in a sandbox, which allows no mounts",
		     "for exact rules, run it outside");
		return false;
	}
	if (pipe2(ends, O_CLOEXEC) < 0 || (child = fork()) < 0)
		die("cannot start a process: %s", strerror(errno));
	if (!child) {
		const char *failure = enter_and_mount(sites, writes_anywhere);

		if (failure)
			dprintf(ends[1], "cannot %s: %s", failure, strerror(errno));
		else
			dprintf(ends[1], "\n");
		_exit(EXIT_SUCCESS);
	}
	close(ends[1]);
	if (read(ends[0], cause, sizeof(cause) - 1) <= 0)
		strcpy(cause, "a seccomp filter forbids namespaces");
	close(ends[0]);
	waitpid(child, NULL, 0);
	if (*cause != '\n')
		warn(cause, "for exact rules, allow user namespaces or give root CAP_SYS_ADMIN");
	return *cause == '\n';
}

void cover_guards(struct threadbox_policy *policy)
{
	bool writes_anywhere = tb_policy_promises(policy) & THREADBOX_PROMISE_WPATH;
	struct tb_sites sites;

	if (tb_backend_kind() != TB_COMPAT || tb_policy_mode(policy) == THREADBOX_MODE_COMPLAIN)
		return;
	if (tb_policy_sites(policy, &sites) < 0)
		die("%s", threadbox_error());
	if (sites.count && descriptors_are_harmless(&sites) &&
	    mounts_work(&sites, writes_anywhere)) {
		const char *failure = enter_and_mount(&sites, writes_anywhere);

		if (failure)
			die("cannot %s: %s; try again", failure, strerror(errno));
		tb_policy_set_covered(policy);
	} else if (!sites.count) {
		/* This saves searching again for what the patterns match. */
		tb_policy_set_covered(policy);
	}
	while (sites.count)
		free(sites.list[--sites.count].path);
	free(sites.list);
}
