/* SPDX-License-Identifier: MIT */
/* Granting what it takes to run programs. */
#ifndef THREADBOX_LANDLOCK_PROGRAMS_H
#define THREADBOX_LANDLOCK_PROGRAMS_H

#include "landlock/draft.h"

/* Grants what the proc promise and the policy's execute rules allow. */
int tb_grant_programs(struct tb_draft *draft, const struct threadbox_policy *policy);

#endif
