/* SPDX-License-Identifier: MIT */
/* Workers: threads that are confined for good, and take one step of work after another. */
#ifndef THREADBOX_WORKER_H
#define THREADBOX_WORKER_H

#include "common/private.h"

/* Notes that the calling thread's sandbox has been narrowed, in case it is a worker. */
void tb_note_narrowing(void);

#endif
