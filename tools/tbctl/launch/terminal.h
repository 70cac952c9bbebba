/* SPDX-License-Identifier: MIT */
/* Leaving the caller's terminal in order after a command. */
#ifndef THREADBOX_TERMINAL_H
#define THREADBOX_TERMINAL_H

#include <stdbool.h>

/* Notes, before the command starts, whether tbctl is in the terminal's foreground. */
void terminal_note(void);
/*
 * Takes the foreground back from a shell that could not return it, because it was killed or could
 * not see tbctl's process group. What was typed for a command that @was_stopped is thrown away.
 */
void terminal_reclaim(bool was_stopped);

#endif
