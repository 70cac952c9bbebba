/* SPDX-License-Identifier: MIT */
/* What the Python binding needs from the interpreter's C interface. */
#ifndef THREADBOX_GLUE_H
#define THREADBOX_GLUE_H

#pragma GCC visibility push(hidden)

/* Raises KeyboardInterrupt in a thread, when it next runs Python code. */
void glue_interrupt(unsigned long thread);

/*
 * Returns a hash that changes whenever a standard stream becomes another socket, or stops being
 * one.
 */
unsigned long long glue_standard_sockets(void);

/* Tells the kernel from now on when a thread is collecting garbage. */
void glue_watch_collector(void);

/* These add Block and call_in_scope(), and Holder, to the module threadbox._native._ffi. */
void glue_export_scopes(void);
void glue_export_holder(void);

#pragma GCC visibility pop

#endif
