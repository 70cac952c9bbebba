// SPDX-License-Identifier: MIT
/*
 * Preloaded, this shows a program the Landlock of an older kernel, whose ABI version is in
 * PRETEND_ABI. What that version lacks is refused as it would be there, and the rest is real.
 */

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>

#define ASK_VERSION 1

static long fail(int error)
{
	errno = error;
	return -1;
}

static int why_unknown(const uint64_t *handled, size_t size, int abi)
{
	int file_rights = 13 + (abi >= 2) + (abi >= 3) + (abi >= 5) + (abi >= 9);

	if (size > 8 && handled[1] && abi < 4)
		return E2BIG;
	if (size > 16 && handled[2] && abi < 6)
		return E2BIG;
	return handled[0] >> file_rights || (size > 8 && handled[1] >> 2 && abi < 10) ? EINVAL : 0;
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall"), words[6];
	int abi = atoi(getenv("PRETEND_ABI") ?: "99");
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_landlock_create_ruleset) {
		if ((int)words[2] == ASK_VERSION)
			return abi;
		if ((int)words[2] && abi < 6)
			return fail(EINVAL);
		if (words[0] && why_unknown((void *)words[0], words[1], abi))
			return fail(why_unknown((void *)words[0], words[1], abi));
	}
	if (number == SYS_landlock_restrict_self && (int)words[1] && abi < 8)
		return fail(EINVAL);
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
