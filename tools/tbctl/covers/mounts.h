/* SPDX-License-Identifier: MIT */
/* The mounts that hide a path or make it read-only. */
#ifndef THREADBOX_COVERS_MOUNTS_H
#define THREADBOX_COVERS_MOUNTS_H

#include <threadbox_tool.h>

/*
 * Makes the mounts in the current namespace, and enters the working directory again. With
 * @writes_anywhere, the policy has wpath. Returns NULL, or the step that failed with errno set.
 */
const char *mount_covers(struct tb_sites *sites, bool writes_anywhere);

#endif
