/* SPDX-License-Identifier: MIT */
/* Landlock's rights, and the ABI versions that brought them. */
#ifndef THREADBOX_LANDLOCK_ABI_H
#define THREADBOX_LANDLOCK_ABI_H

#include <linux/landlock.h>

#include "common/private.h"

#define ABI_WITH_REFER 2
#define ABI_WITH_TRUNCATE 3
#define ABI_WITH_TCP 4
#define ABI_WITH_SCOPES 6
#define ABI_WITH_ALL_THREADS 8
#define ABI_WITH_NAMED_SOCKETS 9
#define ABI_WITH_UDP 10

/* These are defined here because the oldest supported kernel headers lack them. */
#define FS_REFER (1ULL << 13)
#define FS_TRUNCATE (1ULL << 14)
#define FS_RESOLVE_UNIX (1ULL << 16)
#define RULE_NET_PORT 2
#define NET_BIND_TCP (1ULL << 0)
#define NET_CONNECT_TCP (1ULL << 1)
#define NET_BIND_UDP (1ULL << 2)
#define NET_SEND_UDP (1ULL << 3)
#define SCOPE_ABSTRACT_SOCKETS (1ULL << 0)
#define SCOPE_SIGNAL (1ULL << 1)
#define RESTRICT_ALL_THREADS (1U << 3)
#define ASK_ERRATA (1U << 1)
/* With this fix, a thread whose signals are scoped can still signal its own process. */
#define ERRATUM_OWN_THREADS (1 << 1)

#define FS(name) LANDLOCK_ACCESS_FS_##name
#define READING (FS(READ_FILE) | FS(READ_DIR))
#define MAKING (FS(MAKE_DIR) | FS(MAKE_REG) | FS(MAKE_FIFO) | FS(MAKE_SYM))
#define WRITING \
	(FS(WRITE_FILE) | FS(REMOVE_DIR) | FS(REMOVE_FILE) | MAKING | FS_REFER | FS_TRUNCATE)
#define USING (FS(READ_FILE) | FS(WRITE_FILE) | FS_TRUNCATE)
/* A rule on anything but a directory can have only these rights. */
#define FOR_FILES (USING | FS(EXECUTE) | FS_RESOLVE_UNIX)

#endif
