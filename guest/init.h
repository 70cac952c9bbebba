/* SPDX-License-Identifier: MIT */
#ifndef GUEST_INIT_H
#define GUEST_INIT_H

#include <stdbool.h>
#include <sys/types.h>

/* What scripts/qemu-boot.sh asks for. The lists end with NULL. */
struct job {
	char **argv;
	char **env;
	char **reachable;	/* directories that every user must be able to enter */
	char **binds;		/* pairs of a directory and the one that it covers */
	char **links;		/* pairs of target and link name */
	const char *cwd;
	uid_t uid;
	gid_t gid;
	bool terminal;
};

/* Returns result, or ends the guest with the reason on the console if it is negative. */
int must(int result, const char *what);

void set_up_system(const struct job *job);

/* Returns the command's status as a shell would give it, once all its output is out. */
int run_command(const struct job *job);

int open_port(const char *name);

#endif
