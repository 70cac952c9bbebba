/* SPDX-License-Identifier: MIT */
/* The library's only lock. It is always unlocked in the child after a fork(). */
#ifndef THREADBOX_LOCK_H
#define THREADBOX_LOCK_H

#include "common/private.h"

void tb_lock(void);
/* Releases the lock without changing errno. */
void tb_unlock(void);

/* This counts the fork() calls between the program's start and this process. */
extern unsigned long tb_forks;

#endif
