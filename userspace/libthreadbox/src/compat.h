/* SPDX-License-Identifier: MIT */
/* The compat backend: seccomp and Landlock, for kernels without the module. */
#ifndef THREADBOX_COMPAT_H
#define THREADBOX_COMPAT_H

#include "policy.h"

enum tb_compat_extent { TB_COMPAT_THREAD, TB_COMPAT_PROCESS, TB_COMPAT_NEXT_PROGRAM };

int tb_compat_check_kernel(void);
/* Fails with EOPNOTSUPP if @policy asks for what this backend cannot enforce. */
int tb_compat_check_policy(const struct threadbox_policy *policy);
int tb_compat_refuse(const char *feature, const char *instead);
int tb_compat_apply(const struct threadbox_policy *policy, enum tb_compat_extent extent);
/* False, with @state untouched, if this backend has not confined the calling thread. */
bool tb_compat_get_state(struct threadbox_state *state);
/* execv(), which after TB_COMPAT_NEXT_PROGRAM needs no promise. */
int tb_compat_exec(const char *path, char *const argv[]);

#endif
