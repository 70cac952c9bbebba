/* SPDX-License-Identifier: MIT */
/* Choosing the backend that enforces sandboxes. */
#ifndef THREADBOX_CHOICE_H
#define THREADBOX_CHOICE_H

#include "common/backend.h"

/* This lists every backend, the preferred one first, and ends with NULL. */
extern const struct tb_backend *const tb_backends[];

/* Returns the module wherever the kernel has it, or else compat; or NULL with a message. */
const struct tb_backend *tb_choose_backend(void);
/* This is the backend that last compiled a policy, or NULL. A process only ever uses one. */
extern const struct tb_backend *_Atomic tb_backend_in_use;

#endif
