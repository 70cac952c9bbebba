/* SPDX-License-Identifier: MIT */
/* The ways in which a command can cause changes that its transaction does not hold. */
#ifndef THREADBOX_LEAKS_H
#define THREADBOX_LEAKS_H

#include <threadbox_tool.h>

/* Returns whether @policy allows changes outside @directory. Warns of them if there is a @flag. */
bool find_leaks(const struct threadbox_policy *policy, const char *directory, bool has_proxy,
		const char *flag);

#endif
