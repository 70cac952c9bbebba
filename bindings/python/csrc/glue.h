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

#pragma GCC visibility pop

#endif
