/* SPDX-License-Identifier: MIT */
/* Printing messages from a thread, so that a stalled reader delays nothing else. */
#ifndef THREADBOX_BACKLOG_H
#define THREADBOX_BACKLOG_H

/* From now on say() only queues its message. The caller must have blocked all signals. */
void backlog_start(void);
/* Waits until every queued message is printed, and lets say() print by itself again. */
void backlog_finish(void);

#endif
