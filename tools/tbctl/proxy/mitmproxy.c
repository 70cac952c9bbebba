// SPDX-License-Identifier: MIT
/* Finding an installed mitmproxy that the command cannot have changed. */

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/output.h"
#include "proxy/mitmproxy.h"
#include "proxy/reach.h"

/* threadbox.run() has its tbctl in PREFIX/lib/pythonX.Y/site-packages/threadbox/_bin. */
#define IN_THE_PACKAGE "/threadbox/_bin"
#define FROM_THE_PACKAGE_TO_BIN "/../../../../../bin"

struct search {
	const struct threadbox_policy *policy;
	struct mitmproxy found;
	/* This says why the first mitmdump that was passed over cannot be used. */
	char *objection;
};

/* Returns the Python that the script at @path is for, or NULL. */
static char *python_of(const char *path)
{
	FILE *script = fopen(path, "re");
	char line[PATH_MAX] = "", *python, *real;

	if (!script)
		return NULL;
	if (!fgets(line, sizeof(line), script))
		*line = '\0';
	fclose(script);
	if (strncmp(line, "#!", 2))
		return NULL;
	python = line + 2 + strspn(line + 2, " ");
	python[strcspn(python, " \t\n")] = '\0';
	if (*python == '/' && !strncmp(strrchr(python, '/'), "/python", strlen("/python")))
		return allocated(strdup(python));
	/* Where the path is long or has a space, installers go through sh or env. */
	real = realpath(path, NULL);
	python = real ? formatted("%s/python3", dirname(real)) : NULL;
	free(real);
	return python;
}

static char *object_to_place(const struct threadbox_policy *policy, const char *path)
{
	if (!command_can_change(policy, path))
		return NULL;
	return formatted("the proxy runs outside the sandbox, but the command could change %s: "
			 "install mitmproxy where the command cannot write, or allow less writing",
			 path);
}

static void try_directory(struct search *search, const char *directory)
{
	char *real = search->found.python ? NULL : realpath(directory, NULL);
	char *mitmdump = real ? formatted("%s/mitmdump", real) : NULL, *python = NULL, *objection;

	free(real);
	if (!mitmdump || access(mitmdump, X_OK) < 0) {
		free(mitmdump);
		return;
	}
	objection = object_to_place(search->policy, mitmdump);
	if (!objection) {
		python = python_of(mitmdump);
		objection = python && !access(python, X_OK) ?
				    object_to_place(search->policy, python) :
				    formatted("the proxy needs mitmproxy as a Python package, and "
					      "%s names no Python: " MITMPROXY_CURE, mitmdump);
	}
	if (!objection) {
		search->found = (struct mitmproxy){ mitmdump, python };
		return;
	}
	if (search->objection)
		free(objection);
	else
		search->objection = objection;
	free(python);
	free(mitmdump);
}

static void try_near_tbctl(struct search *search)
{
	char *tbctl = realpath("/proc/self/exe", NULL), *directory, *ending;

	if (!tbctl)
		return;
	directory = dirname(tbctl);
	try_directory(search, directory);
	ending = strstr(directory, IN_THE_PACKAGE);
	if (ending && !strcmp(ending, IN_THE_PACKAGE)) {
		char *bin = formatted("%s" FROM_THE_PACKAGE_TO_BIN, directory);

		try_directory(search, bin);
		free(bin);
	}
	free(tbctl);
}

struct mitmproxy find_mitmproxy(const struct threadbox_policy *policy)
{
	char *path = allocated(strdup(getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin"));
	struct search search = { .policy = policy };

	try_near_tbctl(&search);
	for (char *rest = path; rest;)
		try_directory(&search, strsep(&rest, ":"));
	free(path);
	if (!search.found.python)
		die("%s", search.objection ?: "--domain and --http need mitmproxy, and there is no "
					      "mitmdump beside tbctl or on PATH: " MITMPROXY_CURE);
	free(search.objection);
	return search.found;
}

void check_mitmproxy(const struct mitmproxy *mitmproxy, const struct threadbox_policy *policy)
{
	const char *paths[] = { mitmproxy->mitmdump, mitmproxy->python };

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		/* A private /tmp may have put it out of the command's sight. */
		char *objection = access(paths[i], F_OK) ? NULL : object_to_place(policy, paths[i]);

		if (objection)
			die("%s", objection);
	}
}
