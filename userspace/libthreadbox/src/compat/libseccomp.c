// SPDX-License-Identifier: MIT
/* libseccomp is loaded on first use, so that a kernel with the module does not need it. */

#include <dlfcn.h>
#include <pthread.h>

#include "compat/libseccomp.h"

static struct tb_libseccomp functions;
static bool loaded;

static void load(void)
{
	void *library = dlopen("libseccomp.so.2", RTLD_NOW | RTLD_LOCAL);

#define FIND(name) (functions.name = dlsym(library, "seccomp_" #name))
	loaded = library && FIND(init) && FIND(release) && FIND(attr_set) &&
		 FIND(syscall_resolve_name) && FIND(rule_add_array) && FIND(export_bpf);
	/* cppcheck-suppress resourceLeak ; the library stays loaded */
}

const struct tb_libseccomp *tb_libseccomp(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return loaded ? &functions : NULL;
}
