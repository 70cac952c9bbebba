/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - other tasks: proc and threading
 */
#ifndef _SECURITY_THREADBOX_TASKS_H
#define _SECURITY_THREADBOX_TASKS_H

#include <linux/types.h>

int tb_check_clone(u64 clone_flags);

#endif /* _SECURITY_THREADBOX_TASKS_H */
