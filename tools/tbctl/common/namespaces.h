/* SPDX-License-Identifier: MIT */
/* Namespaces that need no privilege. */
#ifndef THREADBOX_NAMESPACES_H
#define THREADBOX_NAMESPACES_H

#include <sched.h>
#include <sys/types.h>

/*
 * Like fork(), into the new namespaces of @flags (CLONE_NEWNS, CLONE_NEWPID). Unless the caller
 * is root, a user namespace maps its own ids, and the child has capabilities there until it
 * calls exec. Mounts are private, and the child dies with its parent. Dies with cause and cure.
 */
pid_t fork_into_namespaces(int flags);

#endif
