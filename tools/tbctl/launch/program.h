/* SPDX-License-Identifier: MIT */
/* Finding the program behind a command, and what it opens in order to start. */
#ifndef THREADBOX_PROGRAM_H
#define THREADBOX_PROGRAM_H

#include <threadbox.h>

struct program {
	char *path;
	char **argv;
	/*
	 * If the kernel cannot run the file, a shell is run with these arguments, as in execvp().
	 */
	char **shell_argv;
};

/*
 * Finds the program, and adds the files that it needs to start to the baseline. Exits with 125 to
 * 127 if it cannot. @fallback_path is searched if PATH is not set, and may be NULL.
 */
void program_find(char **argv, const char *fallback_path, struct program *program);
/* Execute rules do not bind the command itself, but Landlock is in force before it starts. */
void program_allow(const struct program *program, struct threadbox_policy *policy);

/* Returns only if it fails, with errno set. Safe after vfork(). */
void program_exec(const struct program *program, const struct threadbox_policy *policy);

/* Says why @name did not start, and exits with 126 or 127. */
_Noreturn void die_of_exec(const char *name, int error);

#endif
