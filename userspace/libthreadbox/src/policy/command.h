/* SPDX-License-Identifier: MIT */
/* The options that only a command can have. The library keeps them, and tbctl acts on them. */
#ifndef THREADBOX_COMMAND_H
#define THREADBOX_COMMAND_H

#include "policy/policy.h"

/* This copies the value. */
int tb_add_command_option(struct threadbox_policy *policy, const struct tb_source *option);
void tb_free_command_options(struct threadbox_policy *policy);
/* Fails if the policy has such an option, which a thread's sandbox would leave unenforced. */
int tb_check_for_thread(const struct threadbox_policy *policy);

#endif
