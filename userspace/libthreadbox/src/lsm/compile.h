/* SPDX-License-Identifier: MIT */
/* Compiling policies, and the baseline, into the module. */
#ifndef THREADBOX_LSM_COMPILE_H
#define THREADBOX_LSM_COMPILE_H

#include "policy/policy.h"

/* Compiles the policy, and the baseline if it has one, unless the kernel holds them already. */
int tb_lsm_compile(struct threadbox_policy *policy);
void tb_lsm_release(struct threadbox_policy *policy);
/* Names the policy to the kernel. If it has to be compiled again, the kernel answers EBADF. */
struct threadbox_enter tb_lsm_reference(const struct threadbox_policy *policy);

#endif
