/* SPDX-License-Identifier: MIT */
/* What the Python binding needs from the interpreter's C interface. */
#ifndef THREADBOX_GLUE_H
#define THREADBOX_GLUE_H

#pragma GCC visibility push(hidden)

/* Raises KeyboardInterrupt in a thread, when it next runs Python code. */
void glue_interrupt(unsigned long thread);

#pragma GCC visibility pop

#endif
