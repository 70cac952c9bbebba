/* SPDX-License-Identifier: MIT */
/* Putting every thread of the process under a ruleset and a filter. */
#ifndef THREADBOX_LANDLOCK_CEILING_H
#define THREADBOX_LANDLOCK_CEILING_H

#include <linux/filter.h>

#include "common/private.h"

/* The caller does not hold the lock, as this may wait for other threads. */
int tb_ceiling_apply(int ruleset, const struct sock_fprog *filter);

#endif
