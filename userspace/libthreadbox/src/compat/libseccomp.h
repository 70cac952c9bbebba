/* SPDX-License-Identifier: MIT */
/*
 * libseccomp knows the numbers of system calls. It is loaded on first use, so that a kernel with
 * the module does not need it.
 */
#ifndef THREADBOX_LIBSECCOMP_H
#define THREADBOX_LIBSECCOMP_H

#include <stdbool.h>
#include <stdint.h>

#include "common/private.h"

struct tb_libseccomp {
	uint32_t (*arch_native)(void);
	int (*syscall_resolve_name)(const char *name);
};

/* Returns NULL if libseccomp cannot be loaded now. */
const struct tb_libseccomp *tb_libseccomp(void);

#endif
