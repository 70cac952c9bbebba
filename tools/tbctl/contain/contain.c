// SPDX-License-Identifier: MIT
/* A run in namespaces of its own, with limits, stats or a transaction. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/namespaces.h"
#include "common/output.h"
#include "contain/contain.h"
#include "contain/stats.h"
#include "renames/renames.h"
#include "launch/terminal.h"

/* timeout(1) uses the same exit status. */
#define EXIT_LIMIT 124

static const char *const transaction_ends[] = {
	[TRANSACTION_COMMITTED] = "committed", [TRANSACTION_DISCARDED] = "discarded",
	[TRANSACTION_DRY_RUN] = "dry-run",     [TRANSACTION_VETOED] = "vetoed",
	[TRANSACTION_HELD] = "held",
};

/* A run has a stage for the command, and may have one for the check. Each has its own keeper. */
struct stage {
	const struct containment *containment;
	struct limits limits;
	struct report *report;
	/* This is NULL unless the stage's use is measured for --stats. */
	struct stats_file *stats;
	bool in_cgroup, stays_in_callers_cgroup;
	/* The keeper calls this to mount what the stage needs, and to learn what to start. */
	struct launch (*prepare)(const struct stage *stage);
};

/* tbctl has to release these, even if it dies before the command starts. */
static struct {
	pid_t owner;
	struct cgroup *cgroup;
	struct transaction *transaction;
	const struct report *report;
} resources;

static void release_resources(void)
{
	if (getpid() != resources.owner)
		return;
	if (resources.cgroup)
		cgroup_remove(resources.cgroup);
	if (resources.transaction)
		transaction_discard(resources.transaction, "the changes were discarded",
				    resources.report->started && resources.report->leaky);
	resources.transaction = NULL;
}

static struct launch prepare_command(const struct stage *stage)
{
	const struct containment *containment = stage->containment;
	const char *writable =
		resources.transaction ? transaction_directory(resources.transaction) : NULL;
	struct launch run;

	if (writable)
		transaction_mount(resources.transaction);
	run = containment->prepare(containment->context, writable, &stage->report->leaky);
	stage->report->mode = tb_policy_mode(run.policy);
	if (writable)
		renames_watch(writable, run.policy);
	if (containment->dry_run && containment->check)
		say("warning: --check is not confined, so it can really change files outside %s",
		    writable);
	if (!stage->in_cgroup)
		limits_warn_no_cgroup(&stage->limits, stage->stays_in_callers_cgroup);
	return run;
}

static struct launch prepare_check(const struct stage *stage)
{
	static char *argv[] = { "/bin/sh", "-c", NULL, NULL };

	argv[2] = (char *)stage->containment->check;
	transaction_mount_for_check(resources.transaction);
	return (struct launch){ .argv = argv };
}

static _Noreturn void become_keeper(const struct stage *stage, struct keeper *keeper)
{
	struct launch run;

	if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
		die_of_namespaces("mount a /proc for the command (in a container, no part of /proc "
				  "may be masked)");
	if (keeper->cgroup)
		cgroup_hide();
	run = stage->prepare(stage);
	keeper_run(keeper, &run);
	_exit(EXIT_SUCCESS);
}

/* The keeper cannot stop itself, so it sends the signals that stop the command through @stops. */
static int wait_for_keeper(struct relay *relay, int stops)
{
	struct pollfd sources[] = {
		{ .fd = relay->fd, .events = POLLIN },
		{ .fd = stops, .events = POLLIN },
	};
	int status, number;

	do {
		if (poll(sources, COUNT_OF(sources), -1) < 0 && errno != EINTR)
			die("cannot wait for the command: %s", strerror(errno));
		if (read(stops, &number, sizeof(number)) == sizeof(number))
			take_default_action(number);
	} while (!relay_step(relay, &status));
	return status;
}

static bool succeeded(const struct report *report)
{
	return report->finished && !report->wait_status && report->limit == LIMIT_NONE &&
	       !report->interrupted && !report->aborted &&
	       (report->mode == THREADBOX_MODE_DENY || !report->violations);
}

/*
 * Returns the keeper's wait status. The kernel reports it only when no process is left in the
 * keeper's pid namespace.
 */
static int run_keeper(const struct stage *stage)
{
	bool is_check = stage->prepare == prepare_check;
	struct relay relay;
	struct keeper keeper = {
		.limits = &stage->limits,
		.cgroup = resources.cgroup,
		.measures = stage->stats,
		.keeps_signals_inside = stage->containment->keeps_signals_inside,
		.started_fd = is_check ? 0 : stage->containment->started_fd,
		.events_fd = is_check ? -1 : stage->containment->events_fd,
		.answers_fd = stage->containment->answers_fd,
		.report = stage->report,
		.relay = &relay,
	};
	int stops[2], status;

	if (pipe2(stops, O_CLOEXEC | O_NONBLOCK) < 0)
		die("cannot make a pipe: %s", strerror(errno));
	relay_open(&relay);
	relay.child = fork_into_namespaces(CLONE_NEWNS | CLONE_NEWPID);
	if (!relay.child) {
		relay.stops = stops[1];
		/* The check must not inherit the SIGPIPE that is blocked below. */
		if (is_check)
			sigemptyset(&relay.mask);
		/*
		 * The keeper must not release tbctl's resources. Comparing pids is not enough,
		 * because the keeper's pid is 1, and tbctl's may be too.
		 */
		resources.owner = 0;
		become_keeper(stage, &keeper);
	}
	status = wait_for_keeper(&relay, stops[0]);
	close(stops[0]);
	close(stops[1]);
	close(relay.fd);
	if (resources.transaction)
		transaction_end_run(resources.transaction,
				    stage->containment->dry_run || succeeded(stage->report));
	if (resources.cgroup)
		cgroup_remove(resources.cgroup);
	resources.cgroup = NULL;
	if (stage->stats)
		stats_reclaim(stage->stats);
	/* The user must be able to interrupt a listing. A closed stderr must not end a commit. */
	sigaddset(&relay.mask, SIGPIPE);
	if (resources.transaction)
		sigprocmask(SIG_SETMASK, &relay.mask, NULL);
	return status;
}

static struct report *shared_report(void)
{
	struct report *report = mmap(NULL, sizeof(*report), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (report == MAP_FAILED)
		die("cannot map memory: %s", strerror(errno));
	report->limit = LIMIT_NONE;
	return report;
}

static void make_cgroup(struct stage *stage)
{
	if (stage->stats || limits_want_cgroup(&stage->limits))
		resources.cgroup = cgroup_create(&stage->limits, &stage->stays_in_callers_cgroup);
	stage->in_cgroup = resources.cgroup;
}

/* Fills in the stage's report. If the stage's program cannot be started, tbctl exits. */
static void run_stage(struct stage *stage)
{
	int status = run_keeper(stage);

	if (!stage->report->started)
		exit_like(status);
	if (!stage->report->finished)
		stage->report->wait_status = status;
}

static void name_limit(const char *who, const struct stage *stage)
{
	enum limit limit = stage->report->limit;

	if (limit != LIMIT_NONE)
		say("the %s reached its limit of --%s %s", who, limit_name(limit),
		    stage->limits.text[limit]);
}

/* The check has the command's limits, less the time that the command used. */
static bool passes_check(const struct stage *command)
{
	struct stage check = {
		.containment = command->containment,
		.limits = limits_left(&command->limits, &command->report->usage),
		.report = shared_report(),
		.prepare = prepare_check,
	};
	int status;

	command->report->leaky = true;
	transaction_prepare_check(resources.transaction);
	make_cgroup(&check);
	run_stage(&check);
	name_limit("check", &check);
	command->report->limit = check.report->limit;
	status = check.report->wait_status;
	if (check.report->interrupted && WIFSIGNALED(status)) {
		release_resources();
		exit_like(status);
	}
	if (status && check.report->limit == LIMIT_NONE)
		say("the check ended with status %d",
		    WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
	return succeeded(check.report);
}

/* Sets *@is_stuck if the changes cannot be applied or held as asked, or in a dry run could not. */
static enum transaction_end end_transaction(const struct stage *command, bool *is_stuck)
{
	const struct containment *containment = command->containment;
	struct transaction *transaction = resources.transaction;
	bool success = succeeded(command->report), vetoed;

	if (containment->dry_run)
		*is_stuck = !transaction_list(transaction, containment->listing);
	vetoed = success && containment->check && !passes_check(command);
	resources.transaction = NULL;
	if (vetoed) {
		transaction_discard(transaction, "the changes were vetoed", command->report->leaky);
		return TRANSACTION_VETOED;
	}
	if (containment->dry_run) {
		transaction_discard(transaction,
				    success ? "this was a dry run" : "this dry run did not succeed",
				    command->report->leaky);
		return TRANSACTION_DRY_RUN;
	}
	if (success && containment->hold) {
		*is_stuck = !transaction_hold(transaction, containment->listing);
		return TRANSACTION_HELD;
	}
	if (success) {
		enum transaction_end end = transaction_commit(transaction);

		*is_stuck = end == TRANSACTION_HELD;
		return end;
	}
	transaction_discard(transaction, "the changes were discarded", command->report->leaky);
	return TRANSACTION_DISCARDED;
}

void contain(const struct containment *containment)
{
	struct stats_file *stats = containment->stats;
	enum transaction_end end = TRANSACTION_COMMITTED;
	bool is_stuck = false;
	struct report *report = shared_report();
	struct stage command = {
		.containment = containment,
		.limits = containment->limits,
		.report = report,
		.stats = stats,
		.prepare = prepare_command,
	};

	resources.owner = getpid();
	resources.report = report;
	atexit(release_resources);
	/* A transaction starts a process, and tbctl may need to be alone in its cgroup for this. */
	make_cgroup(&command);
	if (containment->transaction)
		resources.transaction = transaction_begin(containment->transaction);
	run_stage(&command);
	name_limit("command", &command);
	terminal_reclaim(report->limit != LIMIT_NONE || report->was_killed);
	if (containment->transaction)
		end = end_transaction(&command, &is_stuck);
	if (stats)
		stats_write(stats, report, command.in_cgroup,
			    containment->transaction ? transaction_ends[end] : NULL);
	if (report->limit != LIMIT_NONE)
		exit(EXIT_LIMIT);
	if (report->aborted && !report->interrupted)
		exit(EXIT_FAILURE);
	/* A dry run exits with the status that a real run would have had. */
	if (containment->transaction && !report->wait_status &&
	    (end == TRANSACTION_VETOED || !succeeded(report)))
		exit(EXIT_FAILURE);
	if (is_stuck && !report->wait_status)
		exit(EXIT_TBCTL_FAILED);
	exit_like(report->wait_status);
}
