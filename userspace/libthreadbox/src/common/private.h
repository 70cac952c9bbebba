/* SPDX-License-Identifier: MIT */
/*
 * Every private header includes this one, by a path that only the library's own build searches.
 * A client that includes a private header therefore fails to compile, however it spells the name.
 */
#ifndef THREADBOX_PRIVATE_H
#define THREADBOX_PRIVATE_H

#include <threadbox_tool.h>

#define TB_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
