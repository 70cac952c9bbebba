// SPDX-License-Identifier: MIT
/* tbctl run: an unmodified program, and all that it starts, under a policy. */

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "advice.h"
#include "commands.h"
#include "launch.h"
#include "output.h"
#include "policy.h"
#include "promises.h"

static const char help[] =
	"usage: tbctl run [FLAG...] [--] COMMAND [ARGUMENT...]\n"
	"\n"
	"Runs COMMAND, and all that it starts, in a sandbox. Without flags it promises nothing.\n"
	"\n"
	"  -p, --promises WORDS   any of rpath, wpath, net, unix, proc, threading and id\n"
	"  --policy FILE          start from a policy file; the other flags add to it\n"
	"  --read PATH            allow reading the file, or all beneath the directory\n"
	"  --write PATH           allow reading and changing it\n"
	"  --execute PATH         with proc: run only programs there\n"
	"  --hide PATH            allow nothing there, whatever else grants it\n"
	"  --connect ADDRESS      allow connecting to HOST:PORT, CIDR:PORT or unix:PATH\n"
	"  --bind ADDRESS         allow listening there\n"
	"  --on-violation ACTION  kill the process (the default), or deny the call\n"
	"  --complain             stop nothing, and report what would have been refused\n"
	"  -h, --help             show this help\n"
	"\n"
	"-p and the rules may repeat. The exit status is the command's (137 in a shell if a\n"
	"violation killed it, or 159 under the compat backend), 125 if tbctl fails, 126 if the\n"
	"command cannot be run, and 127 if it is not found.\n";

/*
 * From POLICY_OPTION on, a flag has the name of the library's option. The values differ, or
 * getopt_long() would take an ambiguous abbreviation for the first flag that fits.
 */
enum { POLICY_FILE = 256, POLICY_OPTION };

static const struct option flags[] = {
	{ "promises", required_argument, NULL, 'p' },
	{ "policy", required_argument, NULL, POLICY_FILE },
	{ "read", required_argument, NULL, POLICY_OPTION },
	{ "write", required_argument, NULL, POLICY_OPTION + 1 },
	{ "execute", required_argument, NULL, POLICY_OPTION + 2 },
	{ "hide", required_argument, NULL, POLICY_OPTION + 3 },
	{ "connect", required_argument, NULL, POLICY_OPTION + 4 },
	{ "bind", required_argument, NULL, POLICY_OPTION + 5 },
	{ "on-violation", required_argument, NULL, POLICY_OPTION + 6 },
	{ "complain", no_argument, NULL, POLICY_OPTION + 7 },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static int next_flag(int argc, char **argv, int *index)
{
	return getopt_long(argc, argv, "+:hp:", flags, index);
}

/* The first pass over the flags: the others add to --policy, wherever it stands. */
static struct threadbox_policy *starting_policy(int argc, char **argv)
{
	struct threadbox_policy *policy;
	const char *file = NULL;
	int flag;

	while ((flag = next_flag(argc, argv, NULL)) != -1) {
		if (flag == '?' || flag == ':')
			die_of_option(flag, argv);
		if (flag == 'h')
			return NULL;
		if (flag == POLICY_FILE && file)
			die("--policy was given twice: a run has one policy file");
		if (flag == POLICY_FILE)
			file = optarg;
	}
	if (optind == argc)
		die("no command to run: see tbctl run --help");
	policy = file ? threadbox_policy_load(file) : threadbox_policy_new("", NULL);
	if (!policy)
		die("%s", threadbox_error());
	return policy;
}

static void add_flags(struct threadbox_policy *policy, int argc, char **argv)
{
	int flag, index = 0;

	optind = 0;
	while ((flag = next_flag(argc, argv, &index)) != -1) {
		uint32_t promises = 0;

		if (flag == 'p' && tb_parse_promises(optarg, &promises) < 0)
			die("%s", threadbox_error());
		policy->promises |= promises;
		if (flag >= POLICY_OPTION &&
		    threadbox_policy_set(policy, flags[index].name, optarg ?: "true") < 0)
			die("%s", threadbox_error());
	}
}

int cmd_run(int argc, char **argv)
{
	struct threadbox_policy *policy = starting_policy(argc, argv);
	struct advice advice = { .policy = policy };
	struct launch run = { .policy = policy, .on_event = advise, .context = &advice };
	int status;

	if (!policy) {
		fputs(help, stdout);
		return EXIT_SUCCESS;
	}
	add_flags(policy, argc, argv);
	run.argv = argv + optind;
	run.flags = policy->complain ? THREADBOX_RUN_VERBOSE : 0;
	/* If the command's name will not do for a sandbox, the log shows the thread's. */
	if (!*policy->name)
		threadbox_policy_set(policy, "name", basename(run.argv[0]));
	status = launch(&run);
	advice_finish(&advice);
	advise_on_status(policy, status);
	exit_like(status);
}
