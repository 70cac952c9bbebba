/* SPDX-License-Identifier: MIT */
/* Plain C functions that the Python binding calls through cffi, beside libthreadbox's. */
#ifndef THREADBOX_GLUE_H
#define THREADBOX_GLUE_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/*
 * Returns a hash that changes whenever a standard stream becomes another socket, or stops being
 * one.
 */
unsigned long long glue_standard_sockets(void);

/* Whether a signal has its default action. Python cannot see the handlers of C libraries. */
bool glue_signal_is_unused(int number);

/* Returns a file that lives in memory. Some builds of Python lack os.memfd_create(). */
int glue_memory_file(void);

/* A signal's action as the kernel has it, which Python's signal.signal() would replace. */
void *glue_save_action(int number);
/* Puts back an action that glue_save_action() returned, and frees it. */
void glue_restore_action(int number, void *action);

#pragma GCC visibility pop

#endif
