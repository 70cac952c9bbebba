/* SPDX-License-Identifier: MIT */
/*
 * Letting a transaction's command rename a directory that was already there. Without privilege,
 * overlayfs moves only a directory that lies wholly in its upper layer. So each rename waits while
 * the keeper copies such a directory up. The call then goes on as the command's own, and the
 * sandbox judges it as usual.
 */
#ifndef THREADBOX_RENAMES_H
#define THREADBOX_RENAMES_H

#include <stdbool.h>
#include <threadbox_tool.h>

/*
 * The keeper calls this once @directory is overlaid, and before it starts the command. If renames
 * cannot be watched here, such a directory goes on giving EXDEV.
 */
void renames_watch(const char *directory, const struct threadbox_policy *policy);
/* Returns whether that started a thread in the keeper. */
bool renames_have_thread(void);

#endif
