/* SPDX-License-Identifier: MIT */
/* What the Python binding needs from the interpreter's C interface. */
#ifndef THREADBOX_GLUE_H
#define THREADBOX_GLUE_H

#pragma GCC visibility push(hidden)

/* Raises KeyboardInterrupt in a thread, when it next runs Python code. */
void glue_interrupt(unsigned long thread);

/* Tells the kernel from now on when a thread is collecting garbage. */
void glue_watch_collector(void);

#pragma GCC visibility pop

#endif
