/* SPDX-License-Identifier: MIT */
/* Finding the program behind a command, and what it opens in order to start. */
#ifndef THREADBOX_PROGRAM_H
#define THREADBOX_PROGRAM_H

#include <threadbox.h>

struct program {
	char *path;
	char **argv;
	/* For a file that the kernel cannot run: a shell's arguments, as execvp() has them. */
	char **shell_argv;
};

/* Adds to the baseline what starting it needs. Exits with 125 to 127 if it cannot. */
void program_find(char **argv, struct program *program);

/* Returns only if it fails, with errno set. Safe after vfork(). */
void program_exec(const struct program *program, const struct threadbox_policy *policy);

/* Says why @name did not start, and exits with 126 or 127. */
_Noreturn void die_of_exec(const char *name, int error);

#endif
