/* SPDX-License-Identifier: MIT */
/* Where a lesson comes from, other than a run, and where it goes. */
#ifndef THREADBOX_LEARN_IO_H
#define THREADBOX_LEARN_IO_H

#include "learn/profile.h"

/* @path may be "-". Dies if there is nothing to learn from. */
void learn_from_log(struct lesson *lesson, const char *path);

/* @command is NULL for a lesson from a log. */
void learn_print_text(const struct lesson *lesson, char **command);
void learn_print_json(const struct lesson *lesson, char **command);

/* The lines to paste. The caller frees them. */
char *learn_run_line(const struct profile *profile, char **command);
char *learn_permissions_line(const struct profile *profile);

/* Dies unless a policy could be written to @path. */
void learn_check_output(const char *path);
void learn_write_policy(const struct profile *profile, const char *path);

#endif
