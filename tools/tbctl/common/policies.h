/* SPDX-License-Identifier: MIT */
/* Asking a policy and adding to it. Each function dies if the library fails. */
#ifndef THREADBOX_POLICIES_H
#define THREADBOX_POLICIES_H

#include <threadbox_tool.h>

/* Dies with the library's message if @result is negative. */
void check_library(int result);
/* @operation is a word of the kernel's log. @path is canonical, or NULL. */
bool policy_allows(const struct threadbox_policy *policy, uint32_t promise, const char *operation,
		   const char *path);
/* Lets the policy read and write beneath @path, by whichever rule its promises leave room for. */
void policy_allow_writing(struct threadbox_policy *policy, const char *path);

#endif
