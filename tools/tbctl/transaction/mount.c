// SPDX-License-Identifier: MIT
/* What happens inside namespaces: the overlay, the check, and work on the caller's own files. */

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/namespaces.h"
#include "common/output.h"
#include "transaction/files.h"
#include "transaction/store.h"
#include "transaction/transaction.h"

#define NOTHING_ALLOWED (MS_NOSUID | MS_NODEV | MS_NOEXEC)

int wait_for_exit_status(int child)
{
	int status;

	or_die(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), "wait for", "a child");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* While SIGCHLD is ignored there is no status to wait for, so @saved gets its old action. */
static pid_t start_child(int namespaces, struct sigaction *saved)
{
	fflush(NULL);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, saved);
	return fork_into_namespaces(namespaces);
}

static int end_child(pid_t child, const struct sigaction *saved)
{
	int status = wait_for_exit_status(child);

	sigaction(SIGCHLD, saved, NULL);
	return status;
}

int run_as_owner(int (*job)(const struct transaction *), const struct transaction *transaction)
{
	struct sigaction saved;
	pid_t child = start_child(CLONE_NEWNS, &saved);
	struct rlimit files;

	if (child)
		return end_child(child, &saved);
	/* The limit is raised because walking a tree holds two descriptors for each level. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	_exit(job(transaction));
}

/*
 * Layers are opened anew, since they must belong to this mount namespace. They are named by
 * descriptor, so that no character of a path can be taken for the options' syntax.
 */
static void mount_overlay(const struct transaction *transaction, bool for_check)
{
	const char *directory = transaction->directory;
	int lower = or_die(open_directory(AT_FDCWD, directory), "open", directory);
	int store =
		or_die(open_directory(AT_FDCWD, transaction->store), "open", transaction->store);
	const char *prefix = for_check ? "check-" : "";
	char *held = formatted("/proc/self/fd/%d/upper:", store);
	char *options = formatted("userxattr,index=off,lowerdir=%s/proc/self/fd/%d,"
				  "upperdir=/proc/self/fd/%d/%supper,"
				  "workdir=/proc/self/fd/%d/%swork",
				  for_check ? held : "", lower, store, prefix, store, prefix);
	struct statvfs system;

	or_die(fstatvfs(lower, &system), "examine", directory);
	/* ST_NOSUID, ST_NODEV and ST_NOEXEC have the values of the mount flags. */
	if (mount("tbctl", directory, "overlay", system.f_flag & NOTHING_ALLOWED, options) < 0)
		die("cannot overlay %s: %s; that takes overlayfs, and a directory on a local file "
		    "system with at most one overlay under it", directory, strerror(errno));
	or_die(mount("tbctl", transaction->store, "tmpfs", MS_RDONLY | NOTHING_ALLOWED, "mode=0"),
	       "cover", transaction->store);
	free(options);
	free(held);
	close(store);
	close(lower);
	/* The command could reach these descriptors through /proc, and bypass the overlay. */
	close(transaction->directory_fd);
	close(transaction->store_fd);
}

void transaction_mount(struct transaction *transaction)
{
	char *cwd = getcwd(NULL, 0);

	if (!cwd)
		die("cannot find the current directory: %s; change to another", strerror(errno));
	mount_overlay(transaction, false);
	if (tb_is_within(cwd, transaction->directory))
		or_die(chdir(cwd), "enter", cwd);
	free(cwd);
}

/* The check writes to a layer of its own, and whatever it starts ends with it. */
int run_check(const struct transaction *transaction, const char *command)
{
	struct sigaction saved;
	pid_t child = start_child(CLONE_NEWNS | CLONE_NEWPID, &saved);
	sigset_t none;
	int held;

	if (child)
		return end_child(child, &saved);
	held = or_die(open_directory(transaction->store_fd, "upper"), "open", transaction->store);
	store_add_layer(transaction, "check-upper", "check-work", held);
	close(held);
	mount_overlay(transaction, true);
	or_die(mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL), "mount",
	       "/proc");
	or_die(chdir(transaction->directory), "enter", transaction->directory);
	or_die(setenv("PWD", transaction->directory, 1), "set", "PWD");
	/* The shell runs in a child, because as process 1 it would ignore signals. */
	child = or_die(fork(), "start", "the check");
	if (child)
		_exit(wait_for_exit_status(child));
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execl("/bin/sh", "sh", "-c", command, NULL);
	die("cannot run /bin/sh for the check: %s", strerror(errno));
}
