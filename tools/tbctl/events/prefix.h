/* SPDX-License-Identifier: MIT */
/* What dmesg, journalctl and syslog put before a kernel message. */
#ifndef THREADBOX_EVENT_PREFIX_H
#define THREADBOX_EVENT_PREFIX_H

/* Returns where the message begins. Text that is no such prefix is not skipped. */
char *skip_log_prefix(char *line);

#endif
