// SPDX-License-Identifier: MIT
/* Mounting the overlay, for the command or for the check. */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/output.h"
#include "transaction/store.h"
#include "transaction/transaction.h"
#include "tree/files.h"

#define NOTHING_ALLOWED (MS_NOSUID | MS_NODEV | MS_NOEXEC)

/*
 * Layers are opened anew, since they must belong to this mount namespace. They are named by
 * descriptor, so that no character of a path can be taken for the options' syntax. The
 * overlay is volatile, since the changes need to reach the disk only once they are held.
 */
static void mount_overlay(const struct transaction *transaction, bool for_check)
{
	const char *directory = transaction->directory;
	int lower = or_die(open_directory(AT_FDCWD, directory), "open", directory);
	int store =
		or_die(open_directory(AT_FDCWD, transaction->store), "open", transaction->store);
	const char *prefix = for_check ? "check-" : "";
	char *held = formatted("/proc/self/fd/%d/upper:", store);
	char *options = formatted("userxattr,volatile,index=off,lowerdir=%s/proc/self/fd/%d,"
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

void transaction_mount_for_check(struct transaction *transaction)
{
	mount_overlay(transaction, true);
	or_die(chdir(transaction->directory), "enter", transaction->directory);
	or_die(setenv("PWD", transaction->directory, 1), "set", "PWD");
}
