// SPDX-License-Identifier: MIT
/* Whether the command could change a file that the proxy depends on. */

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/output.h"
#include "proxy/reach.h"

static char *parent_of(const char *path)
{
	char *copy = allocated(strdup(path)), *parent = allocated(strdup(dirname(copy)));

	free(copy);
	return parent;
}

/* An owner can change the mode, and whoever can write a directory can replace what is in it. */
static bool user_can_change(const char *canonical, bool is_above)
{
	struct stat status;
	char *parent;
	bool can;

	if (stat(canonical, &status) < 0 || status.st_uid == geteuid())
		return true;
	if (!(is_above && status.st_mode & S_ISVTX) && !eaccess(canonical, W_OK))
		return true;
	if (!strcmp(canonical, "/"))
		return false;
	parent = parent_of(canonical);
	can = user_can_change(parent, true);
	free(parent);
	return can;
}

static bool is_writable(const struct threadbox_policy *policy, const char *path)
{
	char *canonical = realpath(path, NULL);
	const struct tb_use use = {
		.promise = THREADBOX_PROMISE_WPATH,
		.operation = "write",
		.path = canonical,
	};
	struct tb_answer answer = { 0 };
	bool writable = !canonical || tb_policy_ask(policy, &use, &answer) < 0 ||
			(answer.allowed && user_can_change(canonical, false));

	free(answer.value);
	free(canonical);
	return writable;
}

static bool can_redirect(const struct threadbox_policy *policy, const char *link)
{
	char text[PATH_MAX] = "", *parent, *target;
	bool can;

	if (readlink(link, text, sizeof(text) - 1) < 0)
		return false;
	parent = parent_of(link);
	target = formatted("%s/%s", *text == '/' ? "" : parent, text);
	/* A link that leads nowhere may be a loop, which must not be followed. */
	can = is_writable(policy, parent) || access(link, F_OK) < 0 ||
	      command_can_change(policy, target);
	free(target);
	free(parent);
	return can;
}

bool command_can_change(const struct threadbox_policy *policy, const char *path)
{
	char *part = allocated(strdup(path));
	bool can = *path != '/', was_found = false;

	/* What does not exist yet is judged by the nearest directory above it that does. */
	while (!can) {
		char *slash = strrchr(part, '/');

		if (!was_found && !access(part, F_OK)) {
			was_found = true;
			can = is_writable(policy, part);
		}
		can = can || can_redirect(policy, part);
		if (!part[1])
			break;
		slash[slash == part] = '\0';
	}
	free(part);
	return can;
}
