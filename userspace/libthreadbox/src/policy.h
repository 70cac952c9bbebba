/* SPDX-License-Identifier: MIT */
/* Policies, as the library keeps them. */
#ifndef THREADBOX_POLICY_H
#define THREADBOX_POLICY_H

#include <threadbox.h>

#include "kernel.h"
#include "rules.h"

/* It keeps its description, in order to compile again if its descriptor is closed. */
struct threadbox_policy {
	uint32_t promises;
	bool deny;
	bool complain;
	bool inherit;
	bool baseline;
	bool compiled;
	/* It is for the compat backend, which keeps nothing in the kernel. */
	atomic_bool compat;
	char name[THREADBOX_NAME_SIZE];
	struct tb_rules rules;
	/* The policy file that it came from, or NULL. */
	char *file;
	struct tb_handle handle;
};

uint32_t tb_policy_mode(const struct threadbox_policy *policy);
/* An id in it is 0 if that policy waits to be compiled. */
struct threadbox_enter tb_policy_reference(const struct threadbox_policy *policy);
/* Fails if a rule contradicts the promises. */
int tb_policy_check(const struct threadbox_policy *policy);
/* Says why @command may not put @policy on a thread in @state. */
int tb_fail_for_more(const struct threadbox_policy *policy, const struct threadbox_state *state,
		     unsigned long command);
/* Says what the kernel meant by @error. */
int tb_fail_to_enter(const struct threadbox_policy *policy, unsigned long command, int error);
/* Puts a rule, and its place in @file if it has one, before the present message. */
int tb_fail_at(const char *file, const struct tb_source *source);

#endif
