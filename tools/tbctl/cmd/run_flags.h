/* SPDX-License-Identifier: MIT */
/* The command line of tbctl run. */
#ifndef THREADBOX_RUN_FLAGS_H
#define THREADBOX_RUN_FLAGS_H

#include "contain/contain.h"

struct run_flags {
	int count;
	char **words;
	char **command;
	const char *preset, *policy_file, *cwd, *stats;
	/* These are 0, or descriptors from threadbox.run(). */
	int policy_fd, environment_fd;
	bool contained, explains;
	struct containment containment;
};

/* Reads the flags that are not part of the policy, or dies. @count and @words must be set. */
void read_run_flags(struct run_flags *flags);
/* Adds the other flags to @policy, or dies. */
void add_policy_flags(const struct run_flags *flags, struct threadbox_policy *policy);

#endif
