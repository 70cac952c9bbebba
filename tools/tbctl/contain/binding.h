/* SPDX-License-Identifier: MIT */
/* Telling whether a cgroup restricts its members. */
#ifndef THREADBOX_BINDING_H
#define THREADBOX_BINDING_H

#include <stdbool.h>

/*
 * Returns false only if a process provably loses no restriction by moving from the cgroup at
 * @path to @sibling, which is the descriptor of a new cgroup beside it.
 */
bool cgroup_binds(const char *path, int sibling);

#endif
