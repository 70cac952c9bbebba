// SPDX-License-Identifier: MIT
/* Guessing the language of the program that has made a sandbox. */

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/output.h"
#include "learn/language.h"

/* These match the name of a program, of one of its threads, or of a file that it has mapped. */
static const struct {
	const char *pattern;
	enum language language;
} signs[] = {
	{ "python*", LANGUAGE_PYTHON }, { "pytest", LANGUAGE_PYTHON },
	{ "*.py", LANGUAGE_PYTHON },	{ "_ffi.abi3.so", LANGUAGE_PYTHON },
	{ "java", LANGUAGE_JAVA },	{ "libjvm.so", LANGUAGE_JAVA },
};

static enum language language_of_name(const char *path)
{
	for (size_t i = 0; i < sizeof(signs) / sizeof(*signs); i++)
		if (!fnmatch(signs[i].pattern, basename(path), 0))
			return signs[i].language;
	return LANGUAGE_UNKNOWN;
}

/* A process that has ended has no mappings, and tells nothing. */
static enum language language_of_process(long pid)
{
	char *path = formatted("/proc/%ld/maps", pid), *line = NULL;
	enum language language = LANGUAGE_UNKNOWN;
	FILE *maps = fopen(path, "re");
	bool reached_stack = false;
	size_t size = 0;

	while (maps && !language && getline(&line, &size, maps) > 0) {
		line[strcspn(line, "\n")] = '\0';
		reached_stack |= strstr(line, "[stack]") != NULL;
		language = language_of_name(line);
	}
	if (maps)
		fclose(maps);
	free(line);
	free(path);
	return !language && reached_stack ? LANGUAGE_C : language;
}

enum language language_of(const struct event *event, bool is_live)
{
	return language_of_name(event->comm ?: "") ?:
	       is_live ? language_of_process(event->pid) : LANGUAGE_UNKNOWN;
}

enum language language_of_command(char **command)
{
	if (!command)
		return LANGUAGE_PYTHON;
	for (; *command; command++)
		if (language_of_name(*command))
			return language_of_name(*command);
	return LANGUAGE_C;
}
