/* SPDX-License-Identifier: MIT */
/* The command's environment. */
#ifndef THREADBOX_ENVIRONMENT_H
#define THREADBOX_ENVIRONMENT_H

#include <stdbool.h>

#include "common/strings.h"

/* Returns a copy of @value, or dies if it is neither NAME nor NAME=VALUE. */
char *checked_env_option(const char *value);
/*
 * Makes this process's environment the command's. It starts empty with @clear or @given, and then
 * gets @variables, the values of the option @env, and the entries that are read from the descriptor
 * @given unless that is 0. The strings of the earlier environment stay valid.
 */
void set_environment(bool clear, const struct strings *variables, const struct strings *env,
		     int given);

#endif
