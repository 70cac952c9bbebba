/* SPDX-License-Identifier: MIT */
/* Whether the command could change a file that the proxy depends on. */
#ifndef THREADBOX_PROXY_REACH_H
#define THREADBOX_PROXY_REACH_H

#include <stdbool.h>
#include <threadbox.h>

/*
 * Returns whether a command under @policy could make or change what the absolute @path names, or
 * redirect a symbolic link on the way to it.
 */
bool command_can_change(const struct threadbox_policy *policy, const char *path);

#endif
