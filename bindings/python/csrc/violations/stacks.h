/* SPDX-License-Identifier: MIT */
/* The Python stack that a thread had at each of its violations. */
#ifndef THREADBOX_STACKS_H
#define THREADBOX_STACKS_H

#include <stdint.h>

/* Returns faulthandler's text for the calling thread's violation with this serial, or b"". */
PyObject *glue_stack_of(uint32_t serial);

/* Drops the calling thread's stacks. */
void glue_forget_stacks(void);

#endif
