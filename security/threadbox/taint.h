/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - losing promises by reading a file
 */
#ifndef _SECURITY_THREADBOX_TAINT_H
#define _SECURITY_THREADBOX_TAINT_H

#include "thread.h"

void tb_apply_taints(const struct path *path);

/* The calling thread has been let at the contents of @path. May sleep. */
static __always_inline void tb_taint(const struct path *path)
{
	if (tb_watched(TB_TAINTS))
		tb_apply_taints(path);
}

#endif /* _SECURITY_THREADBOX_TAINT_H */
