// SPDX-License-Identifier: MIT
/* Threadbox, as a program uses it: through the shared library, with the baseline. */
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <threadbox.h>

#include "micro.h"

struct threadbox_policy *prepared_policy;

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", threadbox_error());
}

void begin_policy(const char *promises)
{
	const char *backend = threadbox_backend();

	if (!backend || strcmp(backend, "lsm"))
		errx(1, "this kernel does not run Threadbox: use make bench");
	prepared_policy = threadbox_policy_new(promises, "bench");
	check(prepared_policy ? 0 : -1);
	check(threadbox_policy_set(prepared_policy, "on_violation", "deny"));
}

void add_rule(const char *option, const char *format, ...)
{
	char value[64];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(value, sizeof(value), format, arguments);
	va_end(arguments);
	check(threadbox_policy_set(prepared_policy, option, value));
}

static void prepare(int rules)
{
	begin_policy(rules ? "" : "rpath net");
	for (int i = 0; i < rules; i++)
		add_rule("read", "%s", directory_name(i));
	check(threadbox_policy_compile(prepared_policy));
}

static void enter(void)
{
	check(threadbox_policy_apply(prepared_policy));
}

const struct sandbox with_threadbox = { "threadbox", prepare, enter };
