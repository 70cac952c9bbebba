/* SPDX-License-Identifier: MIT */
/* Enforcing hide rules and islands by mounts, as Landlock cannot do it exactly. */
#ifndef THREADBOX_COVERS_H
#define THREADBOX_COVERS_H

#include <threadbox_tool.h>

/*
 * On the compat backend, if the policy has guards, this moves tbctl into a mount namespace that
 * enforces them. Where that cannot be done it warns, and leaves them to Landlock. tbctl must have
 * one thread, and the policy must not be compiled yet.
 */
void cover_guards(struct threadbox_policy *policy);

#endif
