/* SPDX-License-Identifier: MIT */
/* Namespaces that need no privilege. */
#ifndef THREADBOX_NAMESPACES_H
#define THREADBOX_NAMESPACES_H

#include <sched.h>
#include <sys/types.h>

/*
 * Works like fork(), but puts the child in the new namespaces of @flags (CLONE_NEWNS,
 * CLONE_NEWPID). Unless the caller is root, a user namespace maps the caller's ids, and the child
 * has capabilities there until it calls exec. Mounts are private, and the child dies with its
 * parent. On failure it dies with a message that gives the cause and the cure.
 */
pid_t fork_into_namespaces(int flags);

#endif
