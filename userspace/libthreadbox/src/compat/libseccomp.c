// SPDX-License-Identifier: MIT
/* libseccomp is loaded on first use, so that a kernel with the module does not need it. */

#include <dlfcn.h>
#include <pthread.h>

#include "compat/libseccomp.h"

static struct tb_libseccomp functions;
static void *_Atomic library;
static bool complete;

static void find_functions(void)
{
	/* It returns the major, minor and micro numbers. */
	const unsigned int *(*version)(void) = dlsym(library, "seccomp_version");

	/* Trees were new in 2.5.0, and were still being mended up to 2.5.4. */
	functions.makes_trees =
		version && (version()[0] << 16 | version()[1] << 8 | version()[2]) >= 0x020504;
#define FIND(name) (functions.name = dlsym(library, "seccomp_" #name))
	complete = FIND(init) && FIND(release) && FIND(attr_set) && FIND(arch_native) &&
		   FIND(syscall_resolve_name) && FIND(rule_add_array) && FIND(export_bpf);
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
