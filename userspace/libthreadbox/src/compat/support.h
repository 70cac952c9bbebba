/* SPDX-License-Identifier: MIT */
/* What the compat backend needs of the kernel, and what it cannot enforce. */
#ifndef THREADBOX_COMPAT_SUPPORT_H
#define THREADBOX_COMPAT_SUPPORT_H

#include "policy/policy.h"

/* Returns NULL if the backend works here, and otherwise what it needs and how to get that. */
const char *tb_compat_why_unavailable(void);
/* Fails with EOPNOTSUPP if @policy asks for what this backend cannot enforce. */
int tb_compat_check_policy(const struct threadbox_policy *policy);

#endif
