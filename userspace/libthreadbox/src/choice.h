/* SPDX-License-Identifier: MIT */
/* Choosing the backend that enforces sandboxes. */
#ifndef THREADBOX_CHOICE_H
#define THREADBOX_CHOICE_H

#include "common/backend.h"

/* Every backend, the preferred one first. The list ends with NULL. */
extern const struct tb_backend *const tb_backends[];

/* Returns the module wherever the kernel has it, or else compat; or NULL with a message. */
const struct tb_backend *tb_choose_backend(void);

#endif
