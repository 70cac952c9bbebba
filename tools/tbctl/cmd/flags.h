/* SPDX-License-Identifier: MIT */
/* Reading a subcommand's command line. */
#ifndef THREADBOX_FLAGS_H
#define THREADBOX_FLAGS_H

#include <getopt.h>

struct syntax {
	/* For getopt_long(): with ":" first (after any "+"), and 'h' for --help. */
	const char *letters;
	const struct option *flags;
	const char *help;
};

/* Like getopt_long(), but it dies of a bad flag, and exits once it has shown the help. */
int next_flag(int argc, char **argv, const struct syntax *syntax, int *index);
/* Dies if more than @most arguments follow the flags. */
void expect_arguments(int argc, char **argv, int most);
/* Dies, and says how to get the module, if this kernel has only the compat backend. */
void need_module(const char *subcommand);

#endif
