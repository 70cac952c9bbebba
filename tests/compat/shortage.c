// SPDX-License-Identifier: MIT
/*
 * Preloaded, this fails a call on one path, as if another thread had just used up the descriptors
 * or the memory. SHORT_IN_open or SHORT_IN_opendir holds the path, and SHORT_OF the errno.
 */

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <linux/fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define NEXT(function) ((typeof(&function))dlsym(RTLD_NEXT, #function))

static bool is_short(const char *variable, const char *path)
{
	if (strcmp(path, getenv(variable) ?: ""))
		return false;
	errno = atoi(getenv("SHORT_OF") ?: "0");
	return true;
}

/* Only the library uses O_PATH, so the program's own calls go through. */
int open(const char *path, int flags, unsigned int mode)
{
	return (flags & O_PATH) && is_short("SHORT_IN_open", path) ? -1 :
								     NEXT(open)(path, flags, mode);
}

/* A build with _FORTIFY_SOURCE calls this instead. */
int __open_2(const char *path, int flags)
{
	return open(path, flags, 0);
}

DIR *opendir(const char *path)
{
	return is_short("SHORT_IN_opendir", path) ? NULL : NEXT(opendir)(path);
}
