// SPDX-License-Identifier: MIT
/* The command's environment. */

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/output.h"
#include "surroundings/environment.h"

char *checked_env_option(const char *value)
{
	if (!*value || *value == '=')
		die("--env \"%s\" names no variable: write NAME to keep one, or NAME=VALUE", value);
	return allocated(strdup(value));
}

static void put(const char *entry)
{
	if (putenv(allocated(strdup(entry))))
		die("out of memory");
}

static void keep_matching(const char *pattern, const struct strings *earlier)
{
	for (size_t i = 0; i < earlier->count; i++) {
		char *name = allocated(strndup(earlier->items[i], strcspn(earlier->items[i], "=")));

		if (!fnmatch(pattern, name, 0))
			put(earlier->items[i]);
		free(name);
	}
}

/*
 * Adds the NUL-terminated entries read from @fd. tbctl cannot simply be started with the command's
 * environment: LD_PRELOAD would run code outside the sandbox, and HOME would change the paths of
 * its rules.
 */
static void put_given(int fd)
{
	FILE *entries = fdopen(fd, "r");
	char *entry = NULL;
	size_t size = 0;

	while (entries && getdelim(&entry, &size, '\0', entries) > 0)
		put(entry);
	if (!entries || !feof(entries))
		die("cannot read the command's environment: %s", strerror(errno));
	free(entry);
	fclose(entries);
}

void set_environment(bool clear, const struct strings *variables, const struct strings *env,
		     int given)
{
	struct strings earlier = { 0 };

	for (char **entry = environ; env->count && entry && *entry; entry++)
		strings_add(&earlier, allocated(strdup(*entry)));
	if (clear || given)
		clearenv();
	for (size_t i = 0; i < variables->count; i++)
		put(variables->items[i]);
	for (size_t i = 0; i < env->count; i++) {
		if (strchr(env->items[i], '='))
			put(env->items[i]);
		else
			keep_matching(env->items[i], &earlier);
	}
	if (given)
		put_given(given);
	strings_clear(&earlier);
}
