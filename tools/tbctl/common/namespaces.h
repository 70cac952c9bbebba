/* SPDX-License-Identifier: MIT */
/* Namespaces that need no privilege. */
#ifndef THREADBOX_NAMESPACES_H
#define THREADBOX_NAMESPACES_H

#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>

/*
 * Works like fork(), but puts the child in the new namespaces of @flags (CLONE_NEWNS,
 * CLONE_NEWPID). Unless the caller is root, a user namespace maps the caller's ids, and the child
 * has capabilities there until it calls exec. Mounts are private, and the child dies with its
 * parent. On failure it dies with a message that gives the cause and the cure.
 */
pid_t fork_into_namespaces(int flags);
/* Says that @step failed with errno, and what would let namespaces work, and exits. */
_Noreturn void die_of_namespaces(const char *step);
/* Makes die_of_namespaces() say @text as well. */
void explain_namespaces_with(const char *text);
/* Maps the ids that the caller had before it made its user namespace to themselves. */
bool map_own_ids(uid_t user, gid_t group);
/*
 * Drops all capabilities. Otherwise a program with file capabilities would keep those that the user
 * namespace gave.
 */
int drop_capabilities(void);

#endif
