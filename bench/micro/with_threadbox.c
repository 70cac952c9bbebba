// SPDX-License-Identifier: MIT
/* Threadbox, as a program uses it: through the shared library, with the baseline. */
#include <err.h>
#include <string.h>
#include <threadbox.h>

#include "micro.h"

struct threadbox_policy *prepared_policy;

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", threadbox_error());
}

static void prepare(int rules)
{
	const char *backend = threadbox_backend();

	if (!backend || strcmp(backend, "lsm"))
		errx(1, "this kernel does not run Threadbox: use make bench");
	prepared_policy = threadbox_policy_new(rules ? "" : "rpath net", "bench");
	check(prepared_policy ? 0 : -1);
	check(threadbox_policy_set(prepared_policy, "on_violation", "deny"));
	for (int i = 0; i < rules; i++)
		check(threadbox_policy_set(prepared_policy, "read", directory_name(i)));
	check(threadbox_policy_compile(prepared_policy));
}

static void enter(void)
{
	check(threadbox_policy_apply(prepared_policy));
}

const struct sandbox with_threadbox = { "threadbox", prepare, enter };
