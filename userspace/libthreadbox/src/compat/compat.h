/* SPDX-License-Identifier: MIT */
/* The backend for kernels without the module, which uses seccomp and Landlock. */
#ifndef THREADBOX_COMPAT_H
#define THREADBOX_COMPAT_H

#include "common/backend.h"

extern const struct tb_backend tb_compat_backend;

#endif
