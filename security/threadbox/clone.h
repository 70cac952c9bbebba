/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - starting threads and processes: threading and proc
 */
#ifndef _SECURITY_THREADBOX_CLONE_H
#define _SECURITY_THREADBOX_CLONE_H

#include <linux/types.h>

int tb_check_clone(u64 clone_flags);

#endif /* _SECURITY_THREADBOX_CLONE_H */
