// SPDX-License-Identifier: MIT
/* The observer is the program behind --events. It is sent what a run does, and may answer. */

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/output.h"
#include "observer/connections.h"
#include "observer/observer.h"
#include "observer/record.h"

#define ON_FILES (THREADBOX_PROMISE_RPATH | THREADBOX_PROMISE_WPATH | THREADBOX_PROMISE_PROC)
#define BACKLOG_MAX (256 * 1024)
/* No question of the run can have this id. JSON readers keep it exact. */
#define END_ID ((UINT64_C(1) << 53) - 1)

struct observer {
	int events, answers, channel;
	const struct threadbox_policy *policy;
	void (*stop)(void);
	/* The records wait in this stream's memory, of which @sent bytes have been written. */
	FILE *backlog;
	char *bytes;
	size_t size, sent;
	struct recorder recorder;
	/* This is the start of an answer whose end has not arrived. */
	char answer[256];
	size_t answer_length;
	bool has_ended, has_heard_end, has_aborted;
};

struct observer *observer_open(int events, int answers, void (*stop)(void))
{
	struct observer *observer = allocated(malloc(sizeof(*observer)));

	*observer = (struct observer){ .events = events, .answers = answers, .stop = stop };
	observer->backlog = allocated(open_memstream(&observer->bytes, &observer->size));
	return observer;
}

void observer_attach(struct observer *observer, const struct threadbox_policy *policy, int channel)
{
	observer->policy = policy;
	observer->channel = channel;
}

/* A run that its observer has not seen whole must not count, so every failure ends it. */
static void abort_run(struct observer *observer, const char *reason)
{
	if (observer->has_aborted)
		return;
	observer->has_aborted = true;
	observer->stop();
	say("the run was aborted: %s", reason);
}

static void answer(struct observer *observer, uint64_t id, bool allows, uint32_t drop)
{
	const struct threadbox_answer reply = { id, allows ? THREADBOX_ANSWER_ALLOW : 0, drop };

	if (id == END_ID && observer->has_ended) {
		observer->has_heard_end = true;
		if (!allows)
			abort_run(observer, "its observer refused the end");
	} else if (!observer->has_ended &&
		   tb_answer_run(observer->policy, observer->channel, &reply) < 0) {
		abort_run(observer, threadbox_error());
	} else if (drop && tb_backend_kind() == TB_COMPAT && !end_connections()) {
		abort_run(observer, "drop could not close its connections, for which tbctl needs "
				    "pidfd_getfd(): allow that in the container's profile");
	}
}

static void update_backlog(struct observer *observer)
{
	if (fflush(observer->backlog))
		die("out of memory");
}

void observer_take(struct observer *observer, const struct event *event)
{
	if (event->kind == EVENT_DROPPED || event->kind == EVENT_BROKEN)
		abort_run(observer, "events were lost: give the run more memory");
	if (event->kind == EVENT_USE && event->promise & ON_FILES && !event->path)
		abort_run(observer, "it used a file whose path is too long to report: keep paths "
				    "under 4096 bytes");
	if (event->kind != EVENT_USE || observer->has_aborted)
		return;
	record_use(&observer->recorder, observer->backlog, event, observer->answers >= 0);
	update_backlog(observer);
	if (event->id && observer->answers < 0)
		answer(observer, event->id, true, 0);
}

void observer_end(struct observer *observer)
{
	observer->has_ended = true;
	if (observer->answers < 0)
		return;
	record_end(observer->backlog, END_ID);
	update_backlog(observer);
}

static size_t unsent(const struct observer *observer)
{
	return observer->has_aborted ? 0 : observer->size - observer->sent;
}

bool observer_is_behind(const struct observer *observer)
{
	/* The stream's memory is used again only once all of it has been sent. */
	return unsent(observer) && observer->size > BACKLOG_MAX;
}

void observer_sources(const struct observer *observer, struct pollfd sources[OBSERVER_SOURCES])
{
	sources[0] = (struct pollfd){ unsent(observer) ? observer->events : -1, POLLOUT, 0 };
	sources[1] = (struct pollfd){ observer->has_aborted ? -1 : observer->answers, POLLIN, 0 };
}

static bool is_ready(int fd, short wanted)
{
	return poll(&(struct pollfd){ fd, wanted, 0 }, 1, 0) > 0;
}

/* Others may share the descriptor, so it stays blocking, and gets no more than is sure to fit. */
static void send_records(struct observer *observer)
{
	while (unsent(observer) && is_ready(observer->events, POLLOUT)) {
		ssize_t written = write(observer->events, observer->bytes + observer->sent,
					MIN(unsent(observer), PIPE_BUF));

		if (written < 0 && errno != EAGAIN && errno != EINTR)
			abort_run(observer, "its events cannot be written: keep reading --events");
		observer->sent += MAX(written, 0);
	}
	if (observer->sent == observer->size) {
		rewind(observer->backlog);
		observer->sent = observer->size = 0;
	}
}

static void obey(struct observer *observer, const char *line)
{
	uint32_t promises;
	uint64_t id;
	char extra;

	if (sscanf(line, "allow %" SCNu64 " %c", &id, &extra) == 1)
		answer(observer, id, true, 0);
	else if (sscanf(line, "refuse %" SCNu64 " %c", &id, &extra) == 1)
		answer(observer, id, false, 0);
	else if (!strncmp(line, "drop ", 5) && tb_parse_promises(line + 5, &promises) == 0)
		answer(observer, 0, false, promises);
	else if (!strcmp(line, "abort"))
		abort_run(observer, "its observer asked for that");
	else
		abort_run(observer, "each line of --answers must be allow ID, refuse ID, "
				    "drop PROMISES or abort");
}

static void receive_answers(struct observer *observer)
{
	char *line = observer->answer, *end;
	size_t room = sizeof(observer->answer) - observer->answer_length;
	ssize_t length = read(observer->answers, line + observer->answer_length, room);

	if (length < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (length <= 0) {
		abort_run(observer, "--answers was closed before the end had its answer, or has a "
				    "line that is too long");
		return;
	}
	observer->answer_length += length;
	while (!observer->has_aborted && (end = memchr(line, '\n', observer->answer_length))) {
		*end = '\0';
		obey(observer, line);
		observer->answer_length -= end + 1 - line;
		line = end + 1;
	}
	memmove(observer->answer, line, observer->answer_length);
}

void observer_step(struct observer *observer)
{
	if (!observer->has_aborted && is_ready(observer->answers, POLLIN))
		receive_answers(observer);
	send_records(observer);
}

bool observer_is_done(const struct observer *observer)
{
	return observer->has_aborted ||
	       (!unsent(observer) && (observer->answers < 0 || observer->has_heard_end));
}

bool observer_has_aborted(const struct observer *observer)
{
	return observer->has_aborted;
}
