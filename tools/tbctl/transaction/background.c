// SPDX-License-Identifier: MIT
/*
 * The background process runs beside the command, outside its namespaces. It prepares the store,
 * surveys the directory while the command runs, and writes the baseline when that has ended.
 * It also works on the layers for the keeper, whose descriptors the command could reach in /proc.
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
#include <sys/xattr.h>
#include <unistd.h>

#include "common/output.h"
#include "transaction/copy.h"
#include "transaction/plan.h"

#define NAMES_BEFORE_START 1000
#define NAMES_BETWEEN_POLLS 200

/* A request is one of these letters, and a path. The process ends when the socket is shut down. */
enum request { WRITE_BASELINE = 'b', FIND_DIRECTORY = 'd', MAKE_OPAQUE = 'o' };

/* tbctl and the keeper have the first end of this socket. The background process has the other. */
static int ends[2];
static pid_t process;

static int open_beneath(int top, const char *path)
{
	struct place place = place_open(top, path);
	int fd = place.parent < 0 ? -1 : open_directory(place.parent, place.name), error = errno;

	place_close(place);
	return fd < 0 ? -error : fd;
}

static int find_directory(const struct transaction *transaction, const char *path)
{
	int fd = open_beneath(transaction->directory_fd, path);

	return fd < 0 ? fd : close(fd);
}

static int make_opaque(const struct transaction *transaction, const char *path)
{
	char *held = path_join("upper", path);
	int fd = open_beneath(transaction->store_fd, held), result;
	struct stat state;

	free(held);
	if (fd < 0)
		return fd;
	if (fsetxattr(fd, OVERLAY_XATTRS "opaque", "y", 1, 0) || fstat(fd, &state))
		result = -errno;
	else
		result = state.st_nlink;
	close(fd);
	return result;
}

static void reply(int result)
{
	send(ends[1], &result, sizeof(result), MSG_NOSIGNAL);
}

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
		else if (*request == FIND_DIRECTORY)
			reply(find_directory(transaction, request + 1));
		else if (*request == MAKE_OPAQUE)
			reply(make_opaque(transaction, request + 1));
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

static int ask(enum request request, const char *path)
{
	char message[1 + PATH_MAX + 1];
	size_t length = snprintf(message, sizeof(message), "%c%s", request, path);
	int result;

	if (length >= sizeof(message))
		return -ENAMETOOLONG;
	if (send(ends[0], message, length, MSG_NOSIGNAL) < 0 ||
	    TEMP_FAILURE_RETRY(recv(ends[0], &result, sizeof(result), 0)) != sizeof(result))
		return -EPIPE;
	return result;
}

bool transaction_had_directory(const char *path)
{
	return !ask(FIND_DIRECTORY, path);
}

int transaction_make_opaque(const char *path)
{
	return ask(MAKE_OPAQUE, path);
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
