/* SPDX-License-Identifier: MIT */
/* Putting rulesets and a filter in force. */
#ifndef THREADBOX_COMPAT_CONFINE_H
#define THREADBOX_COMPAT_CONFINE_H

#include "compat/plan.h"

/*
 * Confines the calling thread, or its process. Returns the listener if @plan has duties, and
 * otherwise 0; or fails with -1. @exec_key is as in struct tb_filter_key.
 */
int tb_compat_confine(const struct tb_supervision *plan, const struct threadbox_state *before,
		      uint64_t exec_key);
/* Does the work of tb_prepare_fork(). */
void tb_compat_prepare_fork(struct threadbox_policy *policy, enum tb_extent extent);

/* These are in run.c, and do the work of the tb_run functions in threadbox_tool.h. */

int tb_compat_open_run(struct threadbox_policy *policy, uint32_t flags);
int tb_compat_start_run(const struct threadbox_policy *policy, int events, uint32_t flags);
int tb_compat_exec(const char *path, char *const argv[]);
int tb_compat_answer_run(int events, const struct threadbox_answer *answer);
int tb_compat_watch_run(int events);
void tb_compat_end_run(void);

#endif
