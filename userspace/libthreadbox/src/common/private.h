/* SPDX-License-Identifier: MIT */
/*
 * Every private header includes this one, and only the library's own build defines the version.
 * A client that includes a private header therefore fails to compile, however it spells the name.
 */
#ifndef THREADBOX_PRIVATE_H
#define THREADBOX_PRIVATE_H

#ifndef THREADBOX_VERSION
#error "this header is private to libthreadbox: use threadbox.h or threadbox_tool.h"
#endif

#include <threadbox_tool.h>

#define TB_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
