/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's own code for promise strings and log lines, run in user space. */
#ifndef THREADBOX_FUZZ_MODULE_H
#define THREADBOX_FUZZ_MODULE_H

#include "events/event.h"

int kernel_parse_promises(char *text, uint32_t *promises);
/* The line, after "threadbox: ", or a run's line of fields. The caller frees it. */
char *kernel_line(const struct event *event, bool as_fields);

#endif
