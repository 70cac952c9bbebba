/* SPDX-License-Identifier: MIT */
/* The library's one lock, which is never held over fork(). */
#ifndef THREADBOX_LOCK_H
#define THREADBOX_LOCK_H

void tb_lock(void);
/* Keeps errno. */
void tb_unlock(void);

#endif
