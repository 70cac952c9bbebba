// SPDX-License-Identifier: MIT
/* tbctl learn: find out what a command, and each sandbox in it, has to promise. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <threadbox_tool.h>

#include "cmd/commands.h"
#include "cmd/flags.h"
#include "common/output.h"
#include "launch/launch.h"
#include "learn/io.h"

static const char help[] =
	"usage: tbctl learn [FLAG...] [--] COMMAND [ARGUMENT...]\n"
	"       tbctl learn [FLAG...] --from-log FILE\n"
	"Run COMMAND with nothing enforced, and report what it and each sandbox in it used.\n"
	"Ctrl-C ends the command, and still reports.\n"
	"\n"
	"      --rules          learn paths and addresses too\n"
	"  -o, --output FILE    write the command's policy to FILE, with a section for each\n"
	"                       named sandbox\n"
	"      --merge FILE     add to FILE what this run needs and it lacks\n"
	"      --json           report as JSON; the command's output goes to standard error\n"
	"      --from-log FILE  read saved dmesg or journalctl -k output; - is standard input\n"
	"  -h, --help           show this help\n"
	"\n"
	"The exit status is the command's, 0 after Ctrl-C, and 125 if the report is incomplete.\n";

struct request {
	const char *output, *merge, *log;
	char **command;
	bool rules, json;
};

static struct request parse(int argc, char **argv)
{
	static const struct option options[] = {
		{ "rules", no_argument, NULL, 'r' },
		{ "output", required_argument, NULL, 'o' },
		{ "merge", required_argument, NULL, 'm' },
		{ "json", no_argument, NULL, 'j' },
		{ "from-log", required_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	static const struct syntax syntax = { "+:o:h", options, help };
	struct request request = {};
	int option;

	while ((option = next_flag(argc, argv, &syntax, NULL)) != -1) {
		switch (option) {
		case 'r':
			request.rules = true;
			break;
		case 'o':
			request.output = optarg;
			break;
		case 'm':
			request.merge = optarg;
			break;
		case 'j':
			request.json = true;
			break;
		case 'l':
			if (request.log)
				die("--from-log takes one log: join them with cat, and give -");
			request.log = optarg;
			break;
		}
	}
	request.command = optind < argc ? argv + optind : NULL;
	if (!request.command && !request.log)
		die("no command to learn from: give one, or --from-log FILE");
	if (request.command && request.log)
		die("give a command or --from-log, not both");
	if (request.rules && request.log)
		die("--rules needs a command to run: a log has only the first use of each promise");
	return request;
}

/* A promise would replace the file's rules, so a file that has rules is widened by rules. */
static void prepare_merge(struct request *request)
{
	int has_rules = tb_policy_file_has_rules(request->merge);

	if (has_rules < 0)
		die("%s", threadbox_error());
	if (has_rules && request->log)
		die("%s has rules, which a log cannot widen: give a command to run",
		    request->merge);
	if (request->output)
		die("--merge changes its file in place: leave out --output, or merge into a copy");
	request->rules |= has_rules;
	request->output = request->merge;
}

/* Runs the command and records what it uses. Returns the wait status for tbctl to exit with. */
static int run_and_record(struct findings *findings, const struct request *request)
{
	struct launch run = {
		.argv = request->command,
		.policy = threadbox_policy_new("", NULL),
		.flags = THREADBOX_RUN_LEARN | TB_RUN_EXPLAIN |
			 (request->rules ? THREADBOX_RUN_VERBOSE : 0),
		.output_to_stderr = request->json,
		.on_event = learn_event,
		.context = findings,
	};
	int status;

	if (!run.policy || threadbox_policy_set(run.policy, "complain", "true") < 0)
		die("%s", threadbox_error());
	/* File timestamps come from this clock, so they can be compared with the start time. */
	clock_gettime(CLOCK_REALTIME_COARSE, &findings->started);
	status = launch_and_wait(&run);
	threadbox_policy_free(run.policy);
	if (run.interrupted)
		return 0;
	if (status)
		say("warning: the command %s %d; a run that succeeds may need more",
		    WIFEXITED(status) ? "exited with status" : "was ended by signal",
		    WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
	return status;
}

/* Returns whether every event was seen, and otherwise tells the user what is missing. */
static bool check_complete(const struct findings *findings)
{
	if (findings->dropped)
		say("incomplete: the kernel dropped %lu lines; %s", findings->dropped,
		    findings->from_log ? "use tbctl learn COMMAND, which has no rate limit"
				       : "learn again on a quieter machine, or without --rules");
	if (findings->broken)
		say("incomplete: the log has lines that are cut short or garbled (%lu); %s",
		    findings->broken,
		    findings->from_log ? "save it again, whole and with no pager" :
				       "tbctl doctor checks that tbctl suits this kernel");
	if (findings->refusal)
		say("incomplete: a sandbox that tbctl itself runs in refused this: %s; "
		    "learn outside that sandbox", findings->refusal);
	return !findings->dropped && !findings->broken && !findings->refusal;
}

int cmd_learn(int argc, char **argv)
{
	static struct findings findings;
	struct request request = parse(argc, argv);
	int status = 0;

	if (request.merge)
		prepare_merge(&request);
	findings.language = language_of_command(request.command);
	findings.with_rules = request.rules;
	findings.from_log = request.log;
	findings.command.named = request.command;
	findings.command.name = request.command ? basename(request.command[0]) : "all in the log";
	if (request.output)
		learn_check_output(request.output);
	if (request.command)
		status = run_and_record(&findings, &request);
	else
		learn_from_log(&findings, request.log);
	learn_derive_policies(&findings);
	findings.complete = check_complete(&findings);
	(request.json ? learn_print_json : learn_print_text)(&findings, request.command);
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the report: %s", strerror(errno));
	if (!findings.complete) {
		if (request.output)
			say("%s was not written", request.output);
		return EXIT_TBCTL_FAILED;
	}
	if (request.output)
		learn_write_policy(&findings, request.merge, request.output);
	exit_like(status);
}
