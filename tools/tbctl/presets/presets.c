// SPDX-License-Identifier: MIT
/* The policy files that come with tbctl. */

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <threadbox_tool.h>

#include "common/embed.h"
#include "common/output.h"
#include "presets/presets.h"

EMBED(workspace_preset, "presets/workspace.policy");

const char *preset_text(const char *name)
{
	if (strcasecmp(name, "workspace"))
		die("there is no preset \"%s\": use workspace, or name a file with --policy", name);
	return workspace_preset;
}

static bool holds_a_home(const char *directory)
{
	char home[PATH_MAX];

	return !strcmp(directory, "/root") || !strcmp(directory, "/home") ||
	       !fnmatch("/home/*", directory, FNM_PATHNAME) ||
	       (realpath(getenv("HOME") ?: "", home) && tb_is_within(home, directory));
}

void warn_of_wide_workspace(const char *directory)
{
	if (!strcmp(directory, "/"))
		say("warning: the working directory is /, so the command can change every file "
		    "that you can: change to a project's directory first");
	else if (holds_a_home(directory))
		say("warning: the working directory %s is or holds a home directory, so the "
		    "command can change the files that a shell runs when it starts: change to a "
		    "project's directory first", directory);
}
