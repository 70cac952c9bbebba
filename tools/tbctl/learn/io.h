/* SPDX-License-Identifier: MIT */
/* Reading findings from a saved log, and writing them as a report or a policy. */
#ifndef THREADBOX_LEARN_IO_H
#define THREADBOX_LEARN_IO_H

#include "learn/profile.h"

/* Reads a log from @path, or standard input for "-". Dies if it holds nothing to learn from. */
void learn_from_log(struct findings *findings, const char *path);

/* @command is NULL if the findings come from a log. */
void learn_print_text(const struct findings *findings, char **command);
void learn_print_json(const struct findings *findings, char **command);

/* These return a line to paste into a shell, or into the program. The caller frees it. */
char *learn_run_line(const struct profile *profile, char **command);
char *learn_source_line(const struct profile *profile);
/* This one is a Python statement, whatever the program's language. */
char *learn_permissions_line(const struct profile *profile);

/* Dies unless a policy could be written to @path. */
void learn_check_output(const char *path);
/* Unless @merged is NULL, it is a policy file, and what is written is that file made wider. */
void learn_write_policy(const struct findings *findings, const char *merged, const char *path);

#endif
