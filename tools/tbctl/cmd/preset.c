// SPDX-License-Identifier: MIT
/* tbctl preset: printing a preset, for people to read and copy. */

#include <stdlib.h>

#include "cmd/commands.h"
#include "cmd/flags.h"
#include "common/output.h"
#include "presets/presets.h"

static const char help[] =
	"usage: tbctl preset NAME\n"
	"\n"
	"Prints a preset of tbctl run as a policy file. The one NAME is workspace.\n"
	"\n"
	"  -h, --help  show this help\n";

int cmd_preset(int argc, char **argv)
{
	static const struct option flags[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	static const struct syntax syntax = { ":h", flags, help };

	while (next_flag(argc, argv, &syntax, NULL) != -1)
		;
	if (argc - optind != 1)
		die("name one preset, as in: tbctl preset workspace");
	fputs(preset_text(argv[optind]), stdout);
	return EXIT_SUCCESS;
}
