/* SPDX-License-Identifier: MIT */
/* Pseudo-terminals that only the command sees. */
#ifndef THREADBOX_TERMINALS_H
#define THREADBOX_TERMINALS_H

#include "common/strings.h"

/* Mounts them in the keeper's namespace, or dies. Adds the paths that it made to @writable. */
void mount_private_terminals(struct strings *writable);

#endif
