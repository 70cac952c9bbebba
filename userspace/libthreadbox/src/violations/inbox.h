/* SPDX-License-Identifier: MIT */
/* Where the supervisor leaves records for this process's threads, as the module does. */
#ifndef THREADBOX_INBOX_H
#define THREADBOX_INBOX_H

#include <stdatomic.h>
#include <sys/types.h>

#include "common/private.h"

/* This is the signal that threadbox_signal_violations() has named, or 0. */
extern atomic_int tb_violation_signal;

/* This allocates no memory, and waits only briefly for a lock, so the supervisor can call it. */
void tb_inbox_deliver(pid_t reader, const struct threadbox_record *record, bool signals);
/* The rest act on the calling thread's records. */
bool tb_inbox_has_records(void);
bool tb_inbox_take(struct threadbox_record *record);
/* Drops any that an earlier thread with the same id has left. */
void tb_inbox_clear(void);

#endif
