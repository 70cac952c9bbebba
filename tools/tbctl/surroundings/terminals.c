// SPDX-License-Identifier: MIT
/* Pseudo-terminals that only the command sees. */

#include <sys/mount.h>
#include <sys/stat.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/namespaces.h"
#include "common/output.h"
#include "surroundings/terminals.h"

/*
 * The caller's terminal is about to lose its name, which tmux and gpg ask for. ttyname() also
 * searches /dev, so it finds the terminal at /dev/console.
 */
static void keep_own_terminal_named(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		char name[PATH_MAX] = "";

		if (!ttyname_r(fd, name, sizeof(name)) && tb_is_within(name, "/dev/pts")) {
			mount(name, "/dev/console", NULL, MS_BIND, NULL);
			return;
		}
	}
}

void mount_private_terminals(struct strings *writable)
{
	struct stat status;

	if (access("/dev/pts", F_OK) < 0 || lstat("/dev/ptmx", &status) < 0)
		return;
	keep_own_terminal_named();
	/* In some containers /dev/ptmx is a mount of its own, which leads to the old terminals. */
	if (mount("tbctl", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "ptmxmode=666,mode=600") ||
	    (!S_ISLNK(status.st_mode) && mount("/dev/pts/ptmx", "/dev/ptmx", NULL, MS_BIND, NULL)))
		die_of_namespaces("mount private terminals");
	strings_add(writable, formatted("/dev/pts"));
	strings_add(writable, formatted("/dev/ptmx"));
}
