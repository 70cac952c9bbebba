/* SPDX-License-Identifier: MIT */
/* Reading a subcommand's command line. */
#ifndef THREADBOX_FLAGS_H
#define THREADBOX_FLAGS_H

#include <getopt.h>

struct syntax {
	/*
	 * This is getopt_long()'s option string. It starts with ":" (after any "+"), and includes
	 * 'h' for --help.
	 */
	const char *letters;
	const struct option *flags;
	const char *help;
};

/* Works like getopt_long(), but dies on a bad flag, and exits after showing the help. */
int next_flag(int argc, char **argv, const struct syntax *syntax, int *index);
/* Dies if more than @most arguments follow the flags. */
void expect_arguments(int argc, char **argv, int most);
/* Dies, and says how to get the module, if this kernel has only the compat backend. */
void need_module(const char *subcommand);

#endif
