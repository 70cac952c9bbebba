// SPDX-License-Identifier: MIT
/* Reading a subcommand's command line. */

#include <stdlib.h>
#include <string.h>
#include <threadbox_tool.h>

#include "cmd/flags.h"
#include "common/output.h"

static _Noreturn void die_of_flag(int result, char **argv)
{
	const char letter[] = { '-', (char)optopt, '\0' };
	const char *flag = argv[optind - 1];
	bool is_long = !strncmp(flag, "--", 2);

	if (result == ':')
		die("%s needs a value: see tbctl %s --help", is_long ? flag : letter, argv[0]);
	/*
	 * In the middle of a group such as "-xy", optind has not advanced yet, so @flag is the
	 * previous argument.
	 */
	if (optopt > ' ' && optopt <= '~' && !(is_long && strchr(flag, '=')))
		flag = letter;
	die("bad flag %s: see tbctl %s --help", flag, argv[0]);
}

int next_flag(int argc, char **argv, const struct syntax *syntax, int *index)
{
	int flag = getopt_long(argc, argv, syntax->letters, syntax->flags, index);

	if (flag == '?' || flag == ':')
		die_of_flag(flag, argv);
	if (flag != 'h')
		return flag;
	fputs(syntax->help, stdout);
	flush_output();
	exit(EXIT_SUCCESS);
}

void expect_arguments(int argc, char **argv, int most)
{
	if (argc - optind > most)
		die("unexpected argument \"%s\": see tbctl %s --help", argv[optind + most],
		    argv[0]);
}

void need_module(const char *subcommand)
{
	if (tb_backend_kind() == TB_COMPAT)
		die("%s needs the Threadbox module, and this kernel has only the compat backend: "
		    "tbctl doctor says how to get the module", subcommand);
}
