// SPDX-License-Identifier: MIT
/*
 * The background process runs beside the command, outside its namespaces. It prepares the store,
 * surveys the directory while the command runs, and writes the baseline when that has ended.
 */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/output.h"
#include "transaction/owner.h"
#include "transaction/plan.h"

#define NAMES_BEFORE_START 1000
#define NAMES_BETWEEN_POLLS 200

/* A request is one of these letters. The process ends when the socket is shut down. */
enum request { WRITE_BASELINE = 'b' };

/* tbctl has the first end of this socket, and the background process has the second. */
static int ends[2];
static pid_t process;

/* @survey is NULL if the baseline was taken whole. */
static void serve(const struct transaction *transaction, struct survey *survey,
		  struct moment *start)
{
	struct pollfd sources[] = {
		{ .fd = ends[1], .events = POLLIN },
		{ .fd = start->clock_changes, .events = POLLIN },
	};
	bool has_work = survey;
	char request[1 + PATH_MAX + 1];

	for (;;) {
		ssize_t length;

		poll(sources, COUNT_OF(sources), has_work ? 0 : -1);
		moment_follow_clock(start);
		if (!sources[0].revents) {
			has_work = has_work && survey_continue(survey, NAMES_BETWEEN_POLLS);
			/* The command may be waiting for this processor. */
			sched_yield();
			continue;
		}
		length = recv(ends[1], request, sizeof(request) - 1, 0);
		if (length <= 0)
			return;
		request[length] = '\0';
		if (*request == WRITE_BASELINE && survey)
			baseline_work_out(transaction, survey, start);
	}
}

static int run(const struct transaction *transaction)
{
	struct survey *survey = NULL;
	struct moment start;
	sigset_t all;

	close(ends[0]);
	if (!has_reliable_ctimes(transaction->directory_fd))
		baseline_take_whole(transaction);
	start = moment_take(transaction->store_fd);
	if (!store_has(transaction, "baseline")) {
		survey = survey_begin(transaction->directory_fd, &start);
		/* This covers the whole of a small tree, and the top of a large one. */
		survey_continue(survey, NAMES_BEFORE_START);
	}
	store_prepare(transaction);
	/* The terminal's signals are for the command, which may survive them and succeed. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	let_parent_continue();
	serve(transaction, survey, &start);
	return EXIT_SUCCESS;
}

void background_start(const struct transaction *transaction)
{
	or_die(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), "make", "a socket");
	process = start_as_owner(run, transaction);
	close(ends[1]);
	if (store_state(transaction) != STORE_RUNNING)
		exit(EXIT_TBCTL_FAILED);
}

void background_stop(void)
{
	if (!process)
		return;
	shutdown(ends[0], SHUT_WR);
	/* If SIGCHLD is ignored this fails, but only once the process has ended. */
	TEMP_FAILURE_RETRY(waitpid(process, NULL, 0));
	close(ends[0]);
	process = 0;
}

void background_finish(const struct transaction *transaction)
{
	if (!process)
		return;
	send(ends[0], &(char){ WRITE_BASELINE }, 1, MSG_NOSIGNAL);
	background_stop();
	if (store_has(transaction, "baseline"))
		return;
	say("cannot tell what changed in %s during the run, so every change counts as a conflict",
	    transaction->directory);
	baseline_give_up(transaction);
}
