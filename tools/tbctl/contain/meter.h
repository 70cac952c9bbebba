/* SPDX-License-Identifier: MIT */
/* The meter passes a command's output on, and ends the run once there is too much of it. */
#ifndef THREADBOX_METER_H
#define THREADBOX_METER_H

#include <stdbool.h>
#include <stdint.h>

struct meter;

/* Makes the pipes, or dies. The meter calls @stop, from another thread, past @most bytes. */
struct meter *meter_open(uint64_t most, void (*stop)(void));
/* Makes the pipes the caller's output and error. Returns -1 with errno set. Safe after vfork(). */
int meter_enter(const struct meter *meter);
/* The keeper calls this once the command has started. */
void meter_start(struct meter *meter);
/* Waits until all output is passed on, and frees @meter. Returns whether there was too much. */
bool meter_finish(struct meter *meter);

#endif
