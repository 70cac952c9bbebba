/* SPDX-License-Identifier: MIT */
/*
 * Supplies the functions that the sources use and glibc 2.28 lacks. The wheel's build includes this
 * before every source, so it includes no header of glibc, which would fix the feature macros early.
 */
#include <asm/unistd.h>

extern long syscall(long number, ...);
extern const char *const _sys_errlist[];
extern int _sys_nerr;

static inline int gettid(void)
{
	return syscall(__NR_gettid);
}

/* strerror() will not do, because it may open a message catalogue from inside a sandbox. */
static inline const char *strerrordesc_np(int error)
{
	return error >= 0 && error < _sys_nerr ? _sys_errlist[error] : 0;
}
