/* SPDX-License-Identifier: MIT */
/* What a worker tells the supervisor about the work that it is doing. */
#ifndef THREADBOX_CLOCKS_H
#define THREADBOX_CLOCKS_H

#include <time.h>

#include "common/private.h"

/* For each layer, this holds when the work began, which decides what its tmp option covers. */
struct tb_clocks {
	_Atomic int64_t began[THREADBOX_LAYERS_MAX];
};

/* Files take their birth times from this clock. */
static inline int64_t tb_file_clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

#endif
