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
#include "transaction/transaction.h"

/* timeout(1) uses the same exit status. */
#define EXIT_LIMIT 124

static const char *const transaction_ends[] = {
	[TRANSACTION_COMMITTED] = "committed", [TRANSACTION_DISCARDED] = "discarded",
	[TRANSACTION_DRY_RUN] = "dry-run",     [TRANSACTION_VETOED] = "vetoed",
	[TRANSACTION_HELD] = "held",
};

/* tbctl has to release these, even if it dies before the command starts. */
static struct {
	pid_t owner;
	struct cgroup *cgroup;
	struct transaction *transaction;
} resources;

static void release_resources(void)
{
	if (getpid() != resources.owner)
		return;
	if (resources.cgroup)
		cgroup_remove(resources.cgroup);
	if (resources.transaction)
		transaction_finish(resources.transaction, false, false, NULL);
}

static _Noreturn void become_keeper(const struct containment *containment, struct keeper *keeper)
{
	const char *writable =
		resources.transaction ? transaction_directory(resources.transaction) : NULL;
	struct launch run;

	if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
		die("cannot mount a /proc for the command: %s. In a container, no part of /proc "
		    "may be masked",
		    strerror(errno));
	if (keeper->cgroup)
		cgroup_hide();
	if (resources.transaction)
		transaction_mount(resources.transaction);
	run = containment->prepare(containment->context, writable);
	if (!keeper->cgroup)
		limits_warn_no_cgroup(keeper->limits);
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

/*
 * Returns the keeper's wait status. The kernel reports it only when no process is left in the
 * keeper's pid namespace.
 */
static int run_keeper(const struct containment *containment, struct report *report)
{
	struct relay relay;
	struct keeper keeper = {
		.limits = &containment->limits,
		.cgroup = resources.cgroup,
		.measures = containment->stats,
		.report = report,
		.relay = &relay,
	};
	int stops[2], status;

	if (pipe2(stops, O_CLOEXEC | O_NONBLOCK) < 0)
		die("cannot make a pipe: %s", strerror(errno));
	relay_open(&relay);
	relay.child = fork_into_namespaces(CLONE_NEWNS | CLONE_NEWPID);
	if (!relay.child) {
		relay.stops = stops[1];
		/*
		 * The keeper must not release tbctl's resources. Comparing pids is not enough,
		 * because the keeper's pid is 1, and tbctl's may be too.
		 */
		resources.owner = 0;
		become_keeper(containment, &keeper);
	}
	status = wait_for_keeper(&relay, stops[0]);
	close(stops[0]);
	close(stops[1]);
	close(relay.fd);
	if (resources.cgroup)
		cgroup_remove(resources.cgroup);
	resources.cgroup = NULL;
	/* The user must be able to interrupt --check. A closed stderr must not end a commit. */
	sigaddset(&relay.mask, SIGPIPE);
	if (resources.transaction)
		sigprocmask(SIG_SETMASK, &relay.mask, NULL);
	return status;
}

static bool succeeded(const struct report *report)
{
	return report->finished && !report->wait_status && report->limit == LIMIT_NONE &&
	       !report->interrupted && (report->mode == THREADBOX_MODE_DENY || !report->violations);
}

static enum transaction_end end_transaction(const struct containment *containment,
					    const struct report *report)
{
	struct transaction *transaction = resources.transaction;

	resources.transaction = NULL;
	return transaction_finish(transaction, succeeded(report), containment->dry_run,
				  containment->check);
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

static bool wants_cgroup(const struct containment *containment)
{
	const uint64_t *value = containment->limits.value;

	return containment->stats || value[LIMIT_CPU_TIME] || value[LIMIT_MEMORY] ||
	       value[LIMIT_PROCESSES];
}

void contain(const struct containment *containment)
{
	int stats = containment->stats ? stats_open(containment->stats) : -1, status;
	enum transaction_end end = TRANSACTION_COMMITTED;
	struct report *report = shared_report();
	bool in_cgroup;

	resources.owner = getpid();
	atexit(release_resources);
	if (containment->transaction)
		resources.transaction = transaction_begin(containment->transaction);
	if (wants_cgroup(containment))
		resources.cgroup = cgroup_create(&containment->limits);
	in_cgroup = resources.cgroup;
	status = run_keeper(containment, report);
	if (!report->started)
		exit_like(status);
	if (!report->finished)
		report->wait_status = status;
	if (report->limit != LIMIT_NONE)
		say("the command reached its limit of --%s %s", limit_name(report->limit),
		    containment->limits.text[report->limit]);
	if (containment->transaction)
		end = end_transaction(containment, report);
	if (stats >= 0)
		stats_write(stats, report, in_cgroup,
			    containment->transaction ? transaction_ends[end] : NULL);
	if (report->limit != LIMIT_NONE)
		exit(EXIT_LIMIT);
	if (end == TRANSACTION_HELD)
		exit(EXIT_TBCTL_FAILED);
	/* A dry run exits with the status that a real run would have had. */
	if (containment->transaction && !report->wait_status &&
	    (end == TRANSACTION_VETOED || !succeeded(report)))
		exit(EXIT_FAILURE);
	exit_like(report->wait_status);
}
