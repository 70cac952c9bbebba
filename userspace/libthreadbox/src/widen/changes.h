/* SPDX-License-Identifier: MIT */
/* Which lines one part of a policy file needs, to allow what another policy does as well. */
#ifndef THREADBOX_CHANGES_H
#define THREADBOX_CHANGES_H

#include <stdio.h>

#include "policy/policy.h"

struct tb_changes {
	const struct threadbox_policy *old, *more;
	/* Paths beneath this directory are written relative to it, unless it is NULL. */
	const char *directory;
	bool has_variables;
	void (*note)(const char *format, ...);

	/* New lines go here, but for the promises. */
	FILE *out;
	/* This has an element for each line of the file, and is set for those that have to go. */
	bool *is_dropped;
	uint32_t promises;
};

int tb_find_changes(struct tb_changes *changes);

#endif
