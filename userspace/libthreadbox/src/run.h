/* SPDX-License-Identifier: MIT */
/* Running another program in a sandbox. For tbctl, which links the library in. */
#ifndef THREADBOX_RUN_H
#define THREADBOX_RUN_H

#include "policy.h"

/* Adds "PATH:PROMISES": the whole run loses those once it opens anything beneath PATH. */
int tb_policy_after_read(struct threadbox_policy *policy, const char *text);

/* A non-blocking descriptor for the log lines of one run. Each read gives whole lines. */
int tb_events_open(void);

/*
 * In a child that is about to call exec: puts the next program under @policy, which
 * must be compiled. @flags is THREADBOX_RUN_* bits. Safe after vfork() in a program
 * with one thread. The compat backend has no events, and needs tb_compat_exec().
 */
int tb_start_run(const struct threadbox_policy *policy, int events, uint32_t flags);

#endif
