// SPDX-License-Identifier: MIT
/* The cache option: where a tool keeps its cache, and what the command gets in its place. */

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/output.h"
#include "common/policies.h"
#include "surroundings/caches.h"

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static const char *default_path(const char *option)
{
	option += strspn(option, NAME_BYTES);
	return option + strspn(option, " \t");
}

char *checked_cache_option(const char *value)
{
	const char *path = default_path(value);
	size_t name_length = strspn(value, NAME_BYTES);

	if ((*path != '/' && strncmp(path, "~/", 2)) ||
	    (name_length && path == value + name_length))
		die("cache is \"%s\": write a path that starts with / or ~/, after the variable "
		    "that overrides it if there is one", value);
	return allocated(strdup(value));
}

/* Returns the canonical path of the directory that the tool would use, or NULL if it is missing. */
static char *find_cache(const char *chosen, const char *path)
{
	char *whole = *path == '~' ? formatted("%s%s", getenv("HOME") ?: "", path + 1) : NULL;
	char *found = realpath(chosen && *chosen ? chosen : whole ?: path, NULL);
	struct stat status;

	free(whole);
	if (found && stat(found, &status) == 0 && S_ISDIR(status.st_mode) && strcmp(found, "/"))
		return found;
	free(found);
	return NULL;
}

void plan_cache(const char *option, const struct threadbox_policy *policy,
		struct strings *directories, struct strings *variables)
{
	char *variable = allocated(strndup(option, strspn(option, NAME_BYTES)));
	const char *chosen = *variable ? getenv(variable) : NULL;
	char *cache = find_cache(chosen, default_path(option));
	bool is_usable = cache && policy_allows(policy, THREADBOX_PROMISE_RPATH, "list", cache);

	/* Making the missing directory would leave litter in the user's home. */
	if (*variable && !is_usable)
		strings_add(variables, formatted("%s=/tmp/.cache/%s", variable, variable));
	else if (chosen && *chosen)
		strings_add(variables, formatted("%s=%s", variable, cache));
	/* Whoever lets the command write the cache wants to keep what it writes. */
	if (is_usable && !policy_allows(policy, THREADBOX_PROMISE_WPATH, "write", cache))
		strings_add(directories, cache);
	else
		free(cache);
	free(variable);
}
