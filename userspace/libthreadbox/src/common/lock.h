/* SPDX-License-Identifier: MIT */
/* The library's one lock, which no child of fork() finds taken. */
#ifndef THREADBOX_LOCK_H
#define THREADBOX_LOCK_H

#include "common/private.h"

void tb_lock(void);
/* Keeps errno. */
void tb_unlock(void);

/* How many fork() calls lie between the program's start and this process. */
extern unsigned long tb_forks;

#endif
