/* SPDX-License-Identifier: MIT */
/* What a thread gives up besides system calls: files, new privileges and capabilities. */
#ifndef THREADBOX_LANDLOCK_THREAD_H
#define THREADBOX_LANDLOCK_THREAD_H

#include "common/private.h"

/*
 * Does all that comes before a filter: it sets no_new_privs, applies @ruleset, and drops root's
 * administrative capabilities. On failure it returns -1 and sets errno, but no message.
 */
int tb_restrict_thread(int ruleset);
/* Has every thread drop those capabilities, or fails with a message. The caller holds the lock. */
int tb_drop_capabilities_everywhere(void);
/* Turns the errno of a failure to apply a ruleset or a filter into a message. */
int tb_fail_to_restrict(void);

#endif
