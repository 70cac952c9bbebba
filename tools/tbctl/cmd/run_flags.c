// SPDX-License-Identifier: MIT
/* The command line of tbctl run. */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/flags.h"
#include "cmd/run_flags.h"
#include "common/output.h"
#include "common/policies.h"

static const char help[] =
	"usage: tbctl run [FLAG...] [--] COMMAND [ARGUMENT...]\n"
	"\n"
	"Runs COMMAND, and all that it starts, in a sandbox. Without flags it promises nothing.\n"
	"\n"
	"  --preset workspace     read the system, write the working directory, and keep keys,\n"
	"                         tokens, other processes and the network out of reach\n"
	"  -p, --promises WORDS   any of rpath, wpath, net, unix, proc, threading and id\n"
	"  --policy FILE          start from a policy file; the other flags add to it\n"
	"  --read PATH            allow reading the file, or all beneath the directory\n"
	"  --write PATH           allow reading and changing it\n"
	"  --execute PATH         with proc: run only programs there\n"
	"  --hide PATH            allow nothing there, whatever else grants it\n"
	"  --ignore-missing       pass over a path to read, write or execute that does not exist\n"
	"  --connect ADDRESS      allow connecting to HOST:PORT, CIDR:PORT, [V6]:PORT or "
	"unix:PATH\n"
	"  --bind ADDRESS         allow listening there\n"
	"  --block ADDRESS        refuse connecting there, even with net or unix; the port is\n"
	"                         optional, and \"private\" is every address that is not public\n"
	"  --domain NAME[:PORT]   allow reaching that name, or *.NAME, through a proxy\n"
	"  --http 'METHOD HOST/PATH*'\n"
	"                         allow only such requests to that host\n"
	"  --check-peers          judge inherited connections by their far end too\n"
	"  --tmp[=DIR]            allow making files in $TMPDIR or /tmp, and using only those\n"
	"  --on-violation ACTION  kill the process (the default), or deny the call\n"
	"  --complain             stop nothing, and report what would have been refused\n"
	"  --explain              on a stock kernel, name refused files too, which slows opens\n"
	"  --after-read PATH:WORDS\n"
	"                         lose those promises once anything beneath PATH is opened\n"
	"  --name NAME            what the log calls the sandbox\n"
	"  --no-baseline          leave out the files that runtimes open by themselves\n"
	"  --clear-env            start the command with an empty environment\n"
	"  --env NAME[=VALUE]     keep that variable, or set it\n"
	"  --close-fds            pass on only standard input, output and error\n"
	"  --cwd DIR              start the command there; other paths still start here\n"
	"  --quiet                print no warnings or violations\n"
	"  -h, --help             show this help\n"
	"\n"
	"With any of these, no process outlives the run:\n"
	"  --contain              it cannot see or signal other processes\n"
	"  --private-tmp          it has its own /tmp, /var/tmp, /dev/shm and terminals\n"
	"  --private-network      it has only a loopback of its own, and may do anything there\n"
	"  --timeout TIME         end it after 200ms, 1.5s, 2m...\n"
	"  --cpu-time TIME        limit the CPU time of all its processes together\n"
	"  --memory SIZE          limit their memory to 512M, 1G...\n"
	"  --processes COUNT      limit how many processes and threads there are at once\n"
	"  --file-size SIZE       limit the size of each file that they write\n"
	"  --output-size SIZE     limit their standard output and error together\n"
	"  --stack SIZE           set the size of each program's stack\n"
	"  --stats FILE           write the outcome, times and peak memory there, as JSON\n"
	"  --events FD            write each exec, connect, bind, read and write there, as JSON\n"
	"  --answers FD           wait for lines there that allow or refuse, drop or abort\n"
	"  --transaction DIR      allow writing there, but apply it only after a clean success\n"
	"  --dry-run              list the changes in DIR and apply none; the rest is real\n"
	"  --hold                 keep the changes for tbctl commit to list, apply or discard\n"
	"  --check COMMAND        let a shell command veto the pending tree, within the limits\n"
	"\n"
	"For --hide and --read, a PATH may be DIR/NAME or DIR/**/NAME, with *, ? and [] in NAME.\n"
	"A PORT is a number, a range such as 8000-8010, a list such as 80,443, or *.\n"
	"-p and the rules may repeat. The exit status is the command's (137 in a shell if a\n"
	"violation killed it, or 159 under the compat backend), 125 if tbctl fails or cannot\n"
	"commit, 126 if the command cannot be run, and 127 if it is not found. It is 124 if a\n"
	"limit ended the run, and 1 if it was aborted, or if the command succeeded but a\n"
	"violation or a veto undid its transaction.\n";

/*
 * From POLICY_OPTION on, a flag has the name of the library's option. The values differ, or
 * getopt_long() would take an ambiguous abbreviation for the first flag that fits.
 */
enum {
	POLICY_FILE = 256,
	PRESET,
	CWD,
	QUIET,
	AFTER_READ,
	NO_BASELINE,
	EXPLAIN,
	POLICY_FD,
	NAMED_OPTION,
	ENVIRONMENT_FD,
	NOTES_FD,
	CHANGES_FD,
	STARTED_FD,
	STATS,
	TRANSACTION,
	DRY_RUN,
	HOLD,
	CHECK,
	EVENTS,
	ANSWERS,
	LIMIT,
	POLICY_OPTION = LIMIT + LIMIT_NONE,
};

static const struct option flags[] = {
	{ "promises", required_argument, NULL, 'p' },
	{ "policy", required_argument, NULL, POLICY_FILE },
	{ "preset", required_argument, NULL, PRESET },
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
	{ "ignore-missing", no_argument, NULL, POLICY_OPTION + 12 },
	{ "clear-env", no_argument, NULL, POLICY_OPTION + 13 },
	{ "env", required_argument, NULL, POLICY_OPTION + 14 },
	{ "close-fds", no_argument, NULL, POLICY_OPTION + 15 },
	{ "contain", no_argument, NULL, POLICY_OPTION + 16 },
	{ "private-tmp", no_argument, NULL, POLICY_OPTION + 17 },
	{ "private-network", no_argument, NULL, POLICY_OPTION + 18 },
	{ "domain", required_argument, NULL, POLICY_OPTION + 19 },
	{ "http", required_argument, NULL, POLICY_OPTION + 20 },
	{ "cwd", required_argument, NULL, CWD },
	{ "quiet", no_argument, NULL, QUIET },
	{ "no-baseline", no_argument, NULL, NO_BASELINE },
	{ "explain", no_argument, NULL, EXPLAIN },
	{ "after-read", required_argument, NULL, AFTER_READ },
	{ "timeout", required_argument, NULL, LIMIT + LIMIT_TIMEOUT },
	{ "cpu-time", required_argument, NULL, LIMIT + LIMIT_CPU_TIME },
	{ "memory", required_argument, NULL, LIMIT + LIMIT_MEMORY },
	{ "processes", required_argument, NULL, LIMIT + LIMIT_PROCESSES },
	{ "file-size", required_argument, NULL, LIMIT + LIMIT_FILE_SIZE },
	{ "output-size", required_argument, NULL, LIMIT + LIMIT_OUTPUT_SIZE },
	{ "stack", required_argument, NULL, LIMIT + LIMIT_STACK },
	{ "stats", required_argument, NULL, STATS },
	{ "transaction", required_argument, NULL, TRANSACTION },
	{ "dry-run", no_argument, NULL, DRY_RUN },
	{ "events", required_argument, NULL, EVENTS },
	{ "answers", required_argument, NULL, ANSWERS },
	{ "hold", no_argument, NULL, HOLD },
	{ "check", required_argument, NULL, CHECK },
	/* The help leaves these out: they are for threadbox.run(), which brings its own tbctl. */
	{ "internal-policy-fd", required_argument, NULL, POLICY_FD },
	{ "internal-option", required_argument, NULL, NAMED_OPTION },
	{ "internal-environment-fd", required_argument, NULL, ENVIRONMENT_FD },
	{ "internal-notes-fd", required_argument, NULL, NOTES_FD },
	{ "internal-changes-fd", required_argument, NULL, CHANGES_FD },
	{ "internal-started-fd", required_argument, NULL, STARTED_FD },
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

/* The command does not inherit a descriptor that is meant for tbctl. */
static int take_descriptor(const char *text)
{
	int fd = atoi(text);

	if (fd <= STDERR_FILENO || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
		die("%s is not an open descriptor above 2", text);
	return fd;
}

/*
 * Reads "FD" or "FD,quiet", which names a file to record something in, as well as or instead of
 * printing it.
 */
static int read_record_flag(const char *text, bool *quiet)
{
	*quiet = strstr(text, ",quiet");
	return take_descriptor(text);
}

/* The command must not forge events or answers, so it inherits neither descriptor. */
static int take_stream(const char *flag, int wrong_mode)
{
	bool is_number = *optarg && !optarg[strspn(optarg, "0123456789")] && strlen(optarg) < 10;
	int fd = is_number ? atoi(optarg) : -1;
	int mode = fd < 0 ? -1 : fcntl(fd, F_GETFL);

	if (mode < 0 || (mode & O_ACCMODE) == wrong_mode)
		die("--%s takes the number of a descriptor that is open for %s, as in --%s 3 %s",
		    flag, wrong_mode == O_RDONLY ? "writing" : "reading", flag,
		    wrong_mode == O_RDONLY ? "3>FILE" : "3<FIFO");
	if (fd <= STDERR_FILENO && wrong_mode == O_WRONLY)
		die("the command shares the standard streams: give --answers 3 or above");
	return fd <= STDERR_FILENO ? fd : take_descriptor(optarg);
}

static void record_notes(const char *text)
{
	bool quiet;
	int fd = read_record_flag(text, &quiet);

	record_messages(fd, quiet);
}

static void read_flag(struct run_flags *run, int flag)
{
	struct containment *containment = &run->containment;

	if (flag == PRESET)
		set_once(&run->preset, "preset");
	else if (flag == POLICY_FILE)
		set_once(&run->policy_file, "policy");
	else if (flag == CWD)
		set_once(&run->cwd, "cwd");
	else if (flag == POLICY_FD)
		run->policy_fd = take_descriptor(optarg);
	else if (flag == ENVIRONMENT_FD)
		run->environment_fd = take_descriptor(optarg);
	else if (flag == NOTES_FD)
		record_notes(optarg);
	else if (flag == CHANGES_FD)
		containment->listing.fd = read_record_flag(optarg, &containment->listing.quiet);
	else if (flag == STARTED_FD)
		containment->started_fd = take_descriptor(optarg);
	else if (flag == STATS)
		set_once(&run->stats, "stats");
	else if (flag == TRANSACTION)
		set_once(&containment->transaction, "transaction");
	else if (flag == CHECK)
		set_once(&containment->check, "check");
	else if (flag == EVENTS)
		containment->events_fd = take_stream("events", O_RDONLY);
	else if (flag == ANSWERS)
		containment->answers_fd = take_stream("answers", O_WRONLY);
	else if (flag == QUIET)
		print_only_errors();
	else if (flag >= LIMIT && flag < POLICY_OPTION)
		limits_set(&containment->limits, flag - LIMIT, optarg);
	run->explains |= flag == EXPLAIN;
	containment->dry_run |= flag == DRY_RUN;
	containment->hold |= flag == HOLD;
	run->contained |= flag >= STATS && flag < POLICY_OPTION;
}

void read_run_flags(struct run_flags *run)
{
	struct containment *containment = &run->containment;
	int flag;

	containment->events_fd = containment->answers_fd = -1;
	while ((flag = next_flag(run->count, run->words, &syntax, NULL)) != -1)
		read_flag(run, flag);
	if (optind == run->count)
		die("no command to run: see tbctl run --help");
	run->command = run->words + optind;
	if (!containment->transaction &&
	    (containment->dry_run || containment->check || containment->hold))
		die("--%s needs --transaction DIR",
		    containment->dry_run ? "dry-run" : containment->hold ? "hold" : "check");
	if (containment->answers_fd >= 0 && containment->events_fd < 0)
		die("--answers needs --events FD");
	if (containment->dry_run && containment->hold)
		die("--dry-run drops the changes, and --hold keeps them: give one of the two");
}

/* What a missing path means depends on ignore_missing, and for read on the write rules too. */
enum round { FIRST, MIDDLE, LAST, ROUNDS };

static void set_in_round(const struct run_flags *run, struct threadbox_policy *policy,
			 enum round round, const char *option, const char *value)
{
	const char *transaction = run->containment.transaction;
	enum round own = !strncmp(option, "ignore", strlen("ignore")) ? FIRST :
			 !strcmp(option, "read")		      ? LAST : MIDDLE;

	if (round != own)
		return;
	/* A transaction's own write rule comes later, too late for a name that it has to guard. */
	if (own == LAST && transaction && access(value, F_OK) < 0 && !access(transaction, F_OK))
		policy_allow_writing(policy, transaction);
	check_library(threadbox_policy_set(policy, option, value));
}

static void set_named_option(const struct run_flags *run, struct threadbox_policy *policy,
			     enum round round, const char *text)
{
	char *option = allocated(strndup(text, strcspn(text, "=")));
	const char *value = text + strlen(option);

	set_in_round(run, policy, round, option, value + !!*value);
	free(option);
}

void add_policy_flags(const struct run_flags *run, struct threadbox_policy *policy)
{
	for (enum round round = FIRST; round < ROUNDS; round++) {
		int flag, index = 0;

		optind = 0;
		while ((flag = next_flag(run->count, run->words, &syntax, &index)) != -1) {
			if (flag == 'p' && round == FIRST)
				check_library(tb_policy_add_promises(policy, optarg));
			else if (flag == AFTER_READ && round == MIDDLE)
				check_library(tb_policy_after_read(policy, optarg));
			else if (flag == NO_BASELINE)
				set_in_round(run, policy, round, "baseline", "false");
			else if (flag == NAMED_OPTION)
				set_named_option(run, policy, round, optarg);
			else if (flag >= POLICY_OPTION)
				set_in_round(run, policy, round, flags[index].name,
					     optarg ?: "true");
		}
	}
}
