/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - promises and their names
 */
#ifndef _SECURITY_THREADBOX_PROMISES_H
#define _SECURITY_THREADBOX_PROMISES_H

#include <linux/types.h>
#include <uapi/linux/threadbox.h>

#define TB_RPATH	THREADBOX_PROMISE_RPATH
#define TB_WPATH	THREADBOX_PROMISE_WPATH
#define TB_NET		THREADBOX_PROMISE_NET
#define TB_UNIX		THREADBOX_PROMISE_UNIX
#define TB_PROC		THREADBOX_PROMISE_PROC
#define TB_THREADING	THREADBOX_PROMISE_THREADING
#define TB_ID		THREADBOX_PROMISE_ID
/* What no sandbox allows is treated as a promise that nobody can make. */
#define TB_FORBIDDEN	(THREADBOX_PROMISE_ALL + 1)
/* In a watch mask: reading some files costs promises. */
#define TB_TAINTS	(TB_FORBIDDEN << 1)
/* In a watch mask: some layer judges a connection by its far end. */
#define TB_PEERS	(TB_FORBIDDEN << 2)
/* In a watch mask: the reader of some run is told what the layers allow. */
#define TB_OBSERVED	(TB_FORBIDDEN << 3)
#define TB_EVERYTHING	(THREADBOX_PROMISE_ALL | TB_FORBIDDEN)

struct seq_buf;

int tb_parse_promises(char *text, u32 *promises);
void tb_print_promises(struct seq_buf *out, u32 promises);
const char *tb_mode_name(u32 mode);

#endif /* _SECURITY_THREADBOX_PROMISES_H */
