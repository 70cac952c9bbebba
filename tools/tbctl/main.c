// SPDX-License-Identifier: MIT
/* tbctl: choosing the subcommand. */

#include <stdlib.h>
#include <strings.h>
#include <threadbox.h>

#include "cmd/commands.h"
#include "common/output.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "learn", cmd_learn, "run a command with nothing enforced, and report what it needs" },
	{ "run", cmd_run, "run a command, and all that it starts, in a sandbox" },
	{ "preset", cmd_preset, "print a preset of run, as a policy file to read or copy" },
	{ "commit", cmd_commit, "list, apply or drop the changes that a transaction left held" },
	{ "ps", cmd_ps, "list confined threads" },
	{ "log", cmd_log, "show violations from the kernel's log" },
	{ "doctor", cmd_doctor, "check that this machine can sandbox, and print the baseline" },
};

static void print_help(void)
{
	puts("usage: tbctl SUBCOMMAND [ARGUMENT...]\n       tbctl --help | --version\n");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		printf("  %-8s%s\n", commands[i].name, commands[i].summary);
	puts("\nEach subcommand has its own --help.");
}

static int dispatch(int argc, char **argv)
{
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (!strcasecmp(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
	if (!strcasecmp(argv[0], "--help") || !strcasecmp(argv[0], "-h"))
		print_help();
	else if (!strcasecmp(argv[0], "--version"))
		printf("tbctl %s\n", threadbox_version());
	else
		die("unknown %s \"%s\": see tbctl --help", *argv[0] == '-' ? "flag" : "subcommand",
		    argv[0]);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	int status;

	if (argc < 2)
		die("no subcommand was given: see tbctl --help");
	status = dispatch(argc - 1, argv + 1);
	flush_output();
	return status;
}
