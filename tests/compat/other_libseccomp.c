// SPDX-License-Identifier: MIT
/*
 * Stands in for libseccomp.so.2, and passes each call to the real one. It answers as on the
 * architecture that PRETEND_ARCH names, and does not know the call that PRETEND_UNKNOWN names.
 */

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* arm64 has no call with this number. */
#define UNUSED_NUMBER 250

static void *real(const char *name)
{
	static void *library;

	library = library ?: dlopen(REAL_LIBSECCOMP, RTLD_NOW | RTLD_DEEPBIND);
	return dlsym(library, name);
}

#define REAL(function) ((typeof(&function))real(#function))

uint32_t seccomp_arch_resolve_name(const char *name);
int seccomp_syscall_resolve_name_arch(uint32_t arch, const char *name);

uint32_t seccomp_arch_native(void)
{
	const char *name = getenv("PRETEND_ARCH");

	return name ? REAL(seccomp_arch_resolve_name)(name) : REAL(seccomp_arch_native)();
}

/*
 * The filter runs on this machine, so a call that has a number there gets its number here. One that
 * this machine lacks, as arm64 lacks open(), gets a number that no program uses.
 */
int seccomp_syscall_resolve_name(const char *name)
{
	int there = REAL(seccomp_syscall_resolve_name_arch)(seccomp_arch_native(), name);
	int here = REAL(seccomp_syscall_resolve_name)(name);

	if (!strcmp(name, getenv("PRETEND_UNKNOWN") ?: ""))
		return atoi(getenv("PRETEND_NUMBER") ?: "-1");
	if (there < 0)
		return there;
	return here < 0 ? UNUSED_NUMBER : here;
}
