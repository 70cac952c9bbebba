/* SPDX-License-Identifier: MIT */
/* What a command finds around it: its environment, descriptors, private places and network. */
#ifndef THREADBOX_SURROUNDINGS_H
#define THREADBOX_SURROUNDINGS_H

#include "common/strings.h"
#include "launch/launch.h"

struct surroundings {
	bool clear_env, close_fds, contain, private_tmp, private_network, git;
	/* These hold the values of the options env and cache. */
	struct strings env, caches;
	/* This is NULL unless the policy has a rule on domains or requests. */
	struct proxy *proxy;
	/* The caller sets these two. The working directory is canonical, or NULL if it is gone. */
	const char *directory;
	/* Unless this is 0, it is a descriptor with the environment that threadbox.run() gave. */
	int given_environment;
};

/* Reads the policy's options for a command, and adds the rules that git stands for; or dies. */
void surroundings_plan(struct surroundings *surroundings, struct threadbox_policy *policy);
bool surroundings_need_namespaces(const struct surroundings *surroundings);
/*
 * Sets them up in the process that will start the command, and fits the policy of @run to them; or
 * dies. If they need namespaces, that process is the keeper.
 */
void surroundings_enter(const struct surroundings *surroundings, struct launch *run);

#endif
