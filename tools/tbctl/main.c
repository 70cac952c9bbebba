// SPDX-License-Identifier: MIT
/* tbctl: choosing the subcommand. */

#include <stdlib.h>
#include <threadbox.h>

#include "commands.h"
#include "output.h"
#include "text.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
#ifndef TBCTL_RUN_ONLY
	{ "learn", cmd_learn, "run a command with nothing enforced, and report what it needs" },
#endif
	{ "run", cmd_run, "run a command, and all that it starts, in a sandbox" },
	{ "commit", cmd_commit, "finish or drop the changes that a transaction left held" },
#ifndef TBCTL_RUN_ONLY
	{ "ps", cmd_ps, "list confined threads" },
	{ "log", cmd_log, "show violations from the kernel's log" },
	{ "doctor", cmd_doctor, "check that this machine can sandbox, and print the baseline" },
#endif
};

static void print_help(void)
{
	puts("usage: tbctl SUBCOMMAND [ARGUMENT...]\n       tbctl --help | --version\n");
	for (size_t i = 0; i < TB_COUNT(commands); i++)
		printf("  %-8s%s\n", commands[i].name, commands[i].summary);
	puts("\nEach subcommand has its own --help.");
}

static int dispatch(int argc, char **argv)
{
	for (size_t i = 0; i < TB_COUNT(commands); i++)
		if (tb_is(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
	if (tb_is(argv[0], "--help") || tb_is(argv[0], "-h"))
		print_help();
	else if (tb_is(argv[0], "--version"))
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
