/* SPDX-License-Identifier: MIT */
/*
 * The system calls of @isolate that some builds of Python lack, or that gevent would replace.
 * A function that fails returns -1 and sets errno.
 */
#ifndef THREADBOX_ISOLATE_H
#define THREADBOX_ISOLATE_H

#include <threadbox.h>

#pragma GCC visibility push(hidden)

/* Makes a pair of sockets that keep messages apart. */
int isolate_pair(int ends[2]);
/* Sends one byte, with two descriptors unless @first is -1. It never raises SIGPIPE. */
int isolate_send(int channel, int first, int second);
/* Returns 1 with two descriptors, or 0 once the other end is closed. */
int isolate_receive(int channel, int fds[2]);
/* Returns a file in memory, whose size nobody can change. */
int isolate_sealed_file(size_t size);
int isolate_pidfd(int pid);
void isolate_flush_streams(void);

/* Puts a private copy in the place of a shared mapping or, without @copies, a guard. */
int isolate_unshare_memory(uintptr_t start, size_t size, bool copies);
/* Keeps all descendants from taking back isolate_die_with_parent(). */
int isolate_bind_descendants(void);
/* Exits at once if @parent, a pidfd, has ended already. */
void isolate_die_with_parent(int parent);

/* The next child becomes process 1. Returns 1 if that took a user namespace, and otherwise 0. */
int isolate_unshare(void);
/* Process 1 calls this. */
int isolate_mount_proc(bool drops_capabilities);

/* Spares the next child most of the work of confining itself. */
void isolate_prepare_fork(struct threadbox_policy *policy, bool has_supervisor);
/* These put a forked child under a supervisor in its parent, and fail as libthreadbox does. */
int isolate_open_run(struct threadbox_policy *policy);
int isolate_start_run(const struct threadbox_policy *policy, int events);
int isolate_watch_run(const struct threadbox_policy *policy, int events);
/* This has to follow isolate_start_run(), as no exec makes the child forget the run's key. */
int isolate_spend_key(void);

#pragma GCC visibility pop

#endif
