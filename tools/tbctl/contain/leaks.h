/* SPDX-License-Identifier: MIT */
/* The ways in which a command can cause changes that its transaction does not hold. */
#ifndef THREADBOX_LEAKS_H
#define THREADBOX_LEAKS_H

#include <threadbox_tool.h>

/* Returns whether @policy allows changes outside @directory, and says how if @warn is set. */
bool find_leaks(const struct threadbox_policy *policy, const char *directory, bool has_proxy,
		bool warn);

#endif
