// SPDX-License-Identifier: MIT
/*
 * libseccomp knows the numbers of system calls. It is loaded on first use, so that a kernel with
 * the module does not need it. The manylinux wheel cannot count on finding it, and links it in.
 */

#include <dlfcn.h>
#include <pthread.h>

#include "compat/libseccomp.h"

#ifdef THREADBOX_LINKS_LIBSECCOMP
#include <seccomp.h>

const struct tb_libseccomp *tb_libseccomp(void)
{
	static const struct tb_libseccomp functions = {
		.arch_native = seccomp_arch_native,
		.syscall_resolve_name = seccomp_syscall_resolve_name,
	};

	return &functions;
}
#else
static struct tb_libseccomp functions;
static void *_Atomic library;
static bool complete;

static void find_functions(void)
{
#define FIND(name) (functions.name = dlsym(library, "seccomp_" #name))
	complete = FIND(arch_native) && FIND(syscall_resolve_name);
}

const struct tb_libseccomp *tb_libseccomp(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	/* A failure is not remembered, because the process may only be short of descriptors. */
	if (!library) {
		void *opened = dlopen("libseccomp.so.2", RTLD_NOW | RTLD_LOCAL);

		if (!opened)
			return NULL;
		library = opened;
	}
	pthread_once(&once, find_functions);
	return complete ? &functions : NULL;
}
#endif
