/* SPDX-License-Identifier: MIT */
#ifndef THREADBOX_LOOKUP_H
#define THREADBOX_LOOKUP_H

#include <stdbool.h>
#include <sys/types.h>

#include "common/private.h"

/* The kernel follows no more symbolic links than this in one path. */
#define TB_LINKS_MAX 40

/*
 * Returns an O_PATH descriptor of the file that @thread would find at @path, or a negative errno.
 * It allocates no memory, so the supervisor can call it.
 */
int tb_look_up(pid_t thread, int start, const char *path, bool follows);

#endif
