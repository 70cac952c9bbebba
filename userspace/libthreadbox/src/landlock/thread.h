/* SPDX-License-Identifier: MIT */
/* Putting the calling thread under a Landlock ruleset. */
#ifndef THREADBOX_LANDLOCK_THREAD_H
#define THREADBOX_LANDLOCK_THREAD_H

#include "common/private.h"

/*
 * Does all that comes before a filter: it sets no_new_privs, applies @ruleset, and drops root's
 * administrative capabilities. On failure it returns -1 and sets errno, but no message.
 */
int tb_restrict_thread(int ruleset);
/* Turns the errno of a failure to apply a ruleset or a filter into a message. */
int tb_fail_to_restrict(void);

#endif
