// SPDX-License-Identifier: MIT
/* tbctl run: an unmodified program, and all that it starts, under a policy. */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/flags.h"
#include "common/output.h"
#include "contain/contain.h"
#include "launch/advice.h"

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
	"  --connect ADDRESS      allow connecting to HOST:PORT, CIDR:PORT, [V6]:PORT or "
	"unix:PATH\n"
	"  --bind ADDRESS         allow listening there\n"
	"  --block ADDRESS        refuse connecting there, even with net or unix; the port is\n"
	"                         optional, and \"private\" is every address that is not public\n"
	"  --check-peers          judge inherited connections by their far end too\n"
	"  --tmp[=DIR]            allow making files in $TMPDIR or /tmp, and using only those\n"
	"  --on-violation ACTION  kill the process (the default), or deny the call\n"
	"  --complain             stop nothing, and report what would have been refused\n"
	"  --explain              on a stock kernel, name refused files too, which slows opens\n"
	"  --after-read PATH:WORDS\n"
	"                         lose those promises once anything beneath PATH is opened\n"
	"  --name NAME            what the log calls the sandbox\n"
	"  --no-baseline          leave out the files that runtimes open by themselves\n"
	"  -h, --help             show this help\n"
	"\n"
	"With any of these, no process outlives the run:\n"
	"  --timeout TIME         end it after 200ms, 1.5s, 2m...\n"
	"  --cpu-time TIME        limit the CPU time of all its processes together\n"
	"  --memory SIZE          limit their memory to 512M, 1G...\n"
	"  --processes COUNT      limit how many processes and threads there are at once\n"
	"  --file-size SIZE       limit the size of each file that they write\n"
	"  --stats FILE           write the outcome, times and peak memory there, as JSON\n"
	"  --transaction DIR      allow writing there, but apply it only after a clean success\n"
	"  --dry-run              list the changes in DIR and apply none; the rest is real\n"
	"  --check COMMAND        let a shell command veto the pending tree, within the limits\n"
	"\n"
	"A PORT is a number, a range such as 8000-8010, a list such as 80,443, or *.\n"
	"-p and the rules may repeat. The exit status is the command's (137 in a shell if a\n"
	"violation killed it, or 159 under the compat backend), 125 if tbctl fails or holds the\n"
	"changes, 126 if the command cannot be run, and 127 if it is not found. It is 124 if a\n"
	"limit ended the run, and 1 if the command succeeded but a violation or a veto undid its\n"
	"transaction.\n";

/*
 * From POLICY_OPTION on, a flag has the name of the library's option. The values differ, or
 * getopt_long() would take an ambiguous abbreviation for the first flag that fits.
 */
enum {
	POLICY_FILE = 256,
	AFTER_READ,
	NO_BASELINE,
	EXPLAIN,
	POLICY_FD,
	ENVIRONMENT,
	NOTES_FD,
	CHANGES_FD,
	STATS,
	TRANSACTION,
	DRY_RUN,
	CHECK,
	LIMIT,
	POLICY_OPTION = LIMIT + LIMIT_NONE,
};

struct arguments {
	int count;
	char **words;
	const char *policy_file, *policy_fd, *environment;
	bool contained, explains;
	struct containment containment;
};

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
	{ "name", required_argument, NULL, POLICY_OPTION + 8 },
	{ "block", required_argument, NULL, POLICY_OPTION + 9 },
	{ "check-peers", no_argument, NULL, POLICY_OPTION + 10 },
	{ "tmp", optional_argument, NULL, POLICY_OPTION + 11 },
	{ "no-baseline", no_argument, NULL, NO_BASELINE },
	{ "explain", no_argument, NULL, EXPLAIN },
	{ "after-read", required_argument, NULL, AFTER_READ },
	{ "timeout", required_argument, NULL, LIMIT + LIMIT_TIMEOUT },
	{ "cpu-time", required_argument, NULL, LIMIT + LIMIT_CPU_TIME },
	{ "memory", required_argument, NULL, LIMIT + LIMIT_MEMORY },
	{ "processes", required_argument, NULL, LIMIT + LIMIT_PROCESSES },
	{ "file-size", required_argument, NULL, LIMIT + LIMIT_FILE_SIZE },
	{ "stats", required_argument, NULL, STATS },
	{ "transaction", required_argument, NULL, TRANSACTION },
	{ "dry-run", no_argument, NULL, DRY_RUN },
	{ "check", required_argument, NULL, CHECK },
	/* The help leaves these out: they are for threadbox.run(), which brings its own tbctl. */
	{ "internal-policy-fd", required_argument, NULL, POLICY_FD },
	{ "internal-environment-fd", required_argument, NULL, ENVIRONMENT },
	{ "internal-notes-fd", required_argument, NULL, NOTES_FD },
	{ "internal-changes-fd", required_argument, NULL, CHANGES_FD },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static const struct syntax syntax = { "+:hp:", flags, help };

static void set_once(const char **setting, const char *flag)
{
	if (*setting)
		die("--%s was given twice: a run has only one", flag);
	*setting = optarg;
}

/*
 * Reads "FD" or "FD,quiet", which names a file to record something in, as well as or instead of
 * printing it. The command does not inherit the descriptor.
 */
static int read_record_flag(const char *text, bool *quiet)
{
	int fd = atoi(text);

	if (fd <= STDERR_FILENO || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
		die("%s is not a descriptor to record in", text);
	*quiet = strstr(text, ",quiet");
	return fd;
}

static void record_notes(const char *text)
{
	bool quiet;
	int fd = read_record_flag(text, &quiet);

	record_messages(fd, quiet);
}

/* Makes the first pass over the flags, which reads those that are not part of the policy. */
static void read_arguments(struct arguments *arguments)
{
	struct containment *containment = &arguments->containment;
	int flag;

	while ((flag = next_flag(arguments->count, arguments->words, &syntax, NULL)) != -1) {
		if (flag == POLICY_FILE)
			set_once(&arguments->policy_file, "policy");
		else if (flag == POLICY_FD)
			arguments->policy_fd = optarg;
		else if (flag == ENVIRONMENT)
			arguments->environment = optarg;
		else if (flag == NOTES_FD)
			record_notes(optarg);
		else if (flag == CHANGES_FD)
			containment->listing.fd =
				read_record_flag(optarg, &containment->listing.quiet);
		else if (flag == STATS)
			set_once(&containment->stats, "stats");
		else if (flag == TRANSACTION)
			set_once(&containment->transaction, "transaction");
		else if (flag == CHECK)
			set_once(&containment->check, "check");
		else if (flag == EXPLAIN)
			arguments->explains = true;
		else if (flag == DRY_RUN)
			containment->dry_run = true;
		else if (flag >= LIMIT && flag < POLICY_OPTION)
			limits_set(&containment->limits, flag - LIMIT, optarg);
		arguments->contained |= flag >= STATS && flag < POLICY_OPTION;
	}
	if (optind == arguments->count)
		die("no command to run: see tbctl run --help");
	if (!containment->transaction && (containment->dry_run || containment->check))
		die("--%s needs --transaction DIR", containment->dry_run ? "dry-run" : "check");
}

static void add_flags(struct threadbox_policy *policy, int argc, char **argv)
{
	int flag, index = 0;

	optind = 0;
	while ((flag = next_flag(argc, argv, &syntax, &index)) != -1) {
		int result = 0;

		if (flag == 'p')
			result = tb_policy_add_promises(policy, optarg);
		else if (flag == NO_BASELINE)
			result = threadbox_policy_set(policy, "baseline", "false");
		else if (flag == AFTER_READ)
			result = tb_policy_after_read(policy, optarg);
		else if (flag >= POLICY_OPTION)
			result = threadbox_policy_set(policy, flags[index].name, optarg ?: "true");
		if (result < 0)
			die("%s", threadbox_error());
	}
}

static void add_transaction(struct threadbox_policy *policy, const char *directory)
{
	/* The wpath promise already allows writing, and a write rule beside it is an error. */
	if (!(tb_policy_promises(policy) & THREADBOX_PROMISE_WPATH)) {
		if (threadbox_policy_set(policy, "write", directory) < 0)
			die("%s", threadbox_error());
	} else if (!(tb_policy_promises(policy) & THREADBOX_PROMISE_RPATH) &&
		   threadbox_policy_set(policy, "read", directory) < 0) {
		die("%s", threadbox_error());
	}
}

/*
 * Replaces the environment with the NUL-terminated entries read from @fd. tbctl cannot simply be
 * started with the command's environment: LD_PRELOAD would run code outside the sandbox, and HOME
 * would change the paths of its rules.
 */
static void take_environment(int fd)
{
	FILE *entries = fdopen(fd, "r");
	char *entry = NULL;
	size_t size = 0;

	clearenv();
	for (; entries && getdelim(&entry, &size, '\0', entries) > 0; entry = NULL)
		if (putenv(entry))
			die("out of memory");
	if (!entries || !feof(entries))
		die("cannot read the command's environment: %s", strerror(errno));
	free(entry);
	fclose(entries);
}

static struct threadbox_policy *starting_policy(const struct arguments *arguments)
{
	struct threadbox_policy *policy = threadbox_policy_new("", NULL);
	const struct tb_policy_file *file;

	if (arguments->policy_file)
		return threadbox_policy_load(arguments->policy_file);
	if (!arguments->policy_fd)
		return policy;
	file = tb_policy_file_received(atoi(arguments->policy_fd));
	close(atoi(arguments->policy_fd));
	return file && tb_policy_add_file(policy, file) == 0 ? policy : NULL;
}

/*
 * Builds the policy in a second pass over the flags, so that they add to --policy whether they come
 * before or after it.
 */
static struct launch prepare(void *context, const char *writable)
{
	const struct arguments *arguments = context;
	struct launch run = { .policy = starting_policy(arguments) };

	if (!run.policy)
		die("%s", threadbox_error());
	add_flags(run.policy, arguments->count, arguments->words);
	advise_on_policy(run.policy);
	if (writable)
		add_transaction(run.policy, writable);
	if (arguments->environment)
		take_environment(atoi(arguments->environment));
	run.argv = arguments->words + optind;
	run.flags =
		tb_policy_mode(run.policy) == THREADBOX_MODE_COMPLAIN ? THREADBOX_RUN_VERBOSE : 0;
	/* A violation undoes a transaction, but for deny mode, so each one has to be seen. */
	if (arguments->explains || (writable && tb_policy_mode(run.policy) != THREADBOX_MODE_DENY))
		run.flags |= TB_RUN_EXPLAIN;
	/* If the command's name is not a valid sandbox name, the log shows the thread's name. */
	if (!*threadbox_policy_name(run.policy))
		threadbox_policy_set(run.policy, "name", basename(run.argv[0]));
	return run;
}

static _Noreturn void run_plainly(struct launch run)
{
	struct advice advice = { .policy = run.policy };
	int status;

	run.on_event = advise;
	run.context = &advice;
	status = launch(&run);
	advice_finish(&advice, &run, status);
	exit_like(status);
}

int cmd_run(int argc, char **argv)
{
	struct arguments arguments = {
		.count = argc,
		.words = argv,
		.containment = { .prepare = prepare, .context = &arguments },
	};

	read_arguments(&arguments);
	if (arguments.contained)
		contain(&arguments.containment);
	run_plainly(prepare(&arguments, NULL));
}
