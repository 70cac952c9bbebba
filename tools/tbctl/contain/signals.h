/* SPDX-License-Identifier: MIT */
/* Keeping a contained command's signals from the rest of its process group. */
#ifndef THREADBOX_CONTAIN_SIGNALS_H
#define THREADBOX_CONTAIN_SIGNALS_H

/* Holds for the caller and all that it starts. Returns -1 with errno set. Safe after vfork(). */
int keep_signals_inside(void);

#endif
