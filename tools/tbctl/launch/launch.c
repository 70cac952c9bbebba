// SPDX-License-Identifier: MIT
/* Starting a command under a policy, and seeing it to its end. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/output.h"
#include "covers/covers.h"
#include "launch/launch.h"
#include "launch/program.h"
#include "launch/relay.h"
#include "observer/observer.h"
#include "proxy/proxy.h"

/* The longest line has the arguments of a program. */
#define READ_SIZE (256 * 1024)
/*
 * After the command ends, tbctl reads at most twice the size of the kernel's queue, so that a
 * surviving descendant cannot keep it reading for ever.
 */
#define LAST_BYTES_MAX (128 * 1024 * 1024)

struct child {
	struct launch *launch;
	struct program program;
	struct relay relay;
	int events;
	pid_t parent;
	/* Set by the child, which shares this memory until its exec succeeds. */
	volatile bool refused;
	volatile int enter_error, exec_error;
};

static _Noreturn void become_command(struct child *child)
{
	const struct watch *watch = child->launch->watch;
	const struct threadbox_policy *policy = child->launch->policy;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != child->parent)
		_exit(EXIT_TBCTL_FAILED);
	if (watch && watch->enter(child->launch->context) < 0) {
		child->enter_error = errno;
		_exit(EXIT_TBCTL_FAILED);
	}
	if (policy && tb_start_run(policy, child->events, child->launch->flags) < 0) {
		child->refused = true;
		_exit(EXIT_TBCTL_FAILED);
	}
	if (child->launch->output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	relay_restore(&child->relay);
	if (policy)
		program_exec(&child->program, policy);
	else
		execv(child->program.path, child->launch->argv);
	child->exec_error = errno;
	_exit(EXIT_CANNOT_RUN);
}

/* posix_spawn() has no step in which to start the run, and fork() costs page tables. */
static pid_t start(struct child *child)
{
	/* cppcheck-suppress vforkCalled */
	pid_t pid = vfork();

	if (pid == 0)
		become_command(child);
	if (pid < 0)
		die("cannot start a process: %s", strerror(errno));
	if (child->refused || child->enter_error || child->exec_error)
		waitpid(pid, NULL, 0);
	if (child->enter_error)
		die("cannot put the command under its limits: %s", strerror(child->enter_error));
	if (child->refused)
		die("%s", threadbox_error());
	if (child->exec_error)
		die_of_exec(child->program.path, child->exec_error);
	return pid;
}

/* Passes the waiting events to on_event(), and returns how many bytes it read. */
static size_t deliver_events(struct child *child)
{
	static char lines[READ_SIZE];
	ssize_t length = child->events < 0 ? 0 : read(child->events, lines, sizeof(lines));
	char *line = lines, *end;

	if (length < 0 && errno != EAGAIN)
		die("cannot read the run's events: %s", strerror(errno));
	if (length < 0)
		return 0;
	for (; (end = memchr(line, '\n', lines + length - line)); line = end + 1) {
		struct event event;

		*end = '\0';
		event_parse_run(line, &event);
		if (event.kind == EVENT_NOTE) {
			say("%s", event.text);
			continue;
		}
		child->launch->was_killed |=
			event.kind == EVENT_KILLED && event.pid == child->relay.child;
		if (child->launch->observer)
			observer_take(child->launch->observer, &event);
		child->launch->on_event(&event, child->launch->context);
	}
	return length;
}

enum source { EVENTS, SIGNALS, PROXY, OBSERVER, SOURCES = OBSERVER + OBSERVER_SOURCES };

/* Waits once, and handles all that is ready but for signals. Returns whether any of those wait. */
static bool wait_and_handle(struct child *child, int timeout, bool is_running)
{
	struct launch *launch = child->launch;
	bool is_paused = !is_running || (launch->observer && observer_is_behind(launch->observer));
	struct pollfd sources[SOURCES] = {
		[EVENTS] = { .fd = is_paused ? -1 : child->events, .events = POLLIN },
		[SIGNALS] = { .fd = child->relay.fd, .events = POLLIN },
		[PROXY] = { .fd = launch->proxy ? proxy_fd(launch->proxy) : -1, .events = POLLIN },
	};

	if (launch->observer)
		observer_sources(launch->observer, sources + OBSERVER);
	if (poll(sources, launch->observer ? SOURCES : OBSERVER, timeout) < 0 && errno != EINTR)
		die("cannot wait for the command: %s", strerror(errno));
	if (sources[EVENTS].revents)
		deliver_events(child);
	if (sources[PROXY].revents)
		launch->refused_requests += proxy_report(launch->proxy);
	if (launch->observer)
		observer_step(launch->observer);
	return sources[SIGNALS].revents;
}

/* The observer sees every event before the run counts as a success. */
static void wait_for_observer(struct child *child)
{
	struct launch *launch = child->launch;
	int timeout, unused;

	observer_end(launch->observer);
	observer_step(launch->observer);
	while (!observer_is_done(launch->observer) && !child->relay.interrupted &&
	       (timeout = launch->watch->linger(launch->context)))
		if (wait_and_handle(child, timeout, false))
			relay_step(&child->relay, &unused);
}

static int supervise(struct child *child)
{
	const struct watch *watch = child->launch->watch;
	void *context = child->launch->context;
	size_t total = 0, length;
	bool is_signalled;
	int status;

	if (watch)
		watch->begin(context);
	do {
		int timeout = watch ? watch->check(context, false) : -1;

		is_signalled = wait_and_handle(child, timeout, true);
		if (is_signalled && watch)
			watch->check(context, true);
	} while (!is_signalled || !relay_step(&child->relay, &status));
	if (watch)
		watch->finish(context);
	if (child->launch->proxy)
		child->launch->refused_requests += proxy_report(child->launch->proxy);
	if (child->launch->policy)
		tb_end_run(child->launch->policy);
	do {
		length = deliver_events(child);
		total += length;
	} while (length && total < LAST_BYTES_MAX);
	if (child->launch->observer)
		wait_for_observer(child);
	/* The supervisor needs SIGKILL for a command that handles SIGSYS, but the status is one. */
	if (child->launch->was_killed && tb_backend_kind() == TB_COMPAT)
		return W_EXITCODE(0, SIGSYS);
	return status;
}

int launch_and_wait(struct launch *launch)
{
	struct child child = { .launch = launch, .parent = getpid() };
	int status;

	launch->flags |= THREADBOX_RUN_FIELDS;
	if (launch->policy) {
		cover_guards(launch->policy);
		program_find(launch->argv, launch->fallback_path, &child.program);
		program_allow(&child.program, launch->policy);
	} else {
		child.program.path = launch->argv[0];
	}
	child.events = launch->policy ? tb_open_run(launch->policy, launch->flags) : -1;
	if (launch->policy && (child.events < 0 || fcntl(child.events, F_SETFL, O_NONBLOCK) < 0))
		die("%s", threadbox_error());
	if (launch->observer)
		observer_attach(launch->observer, launch->policy, child.events);
	if (launch->watch)
		child.relay = *launch->watch->relay;
	else
		relay_open(&child.relay);
	child.relay.child = start(&child);
	if (launch->policy && tb_watch_run(launch->policy, child.events) < 0)
		die("%s", threadbox_error());
	status = supervise(&child);
	launch->interrupted = child.relay.interrupted;
	close(child.events);
	close(child.relay.fd);
	return status;
}

void exit_like(int wait_status)
{
	if (!WIFSIGNALED(wait_status))
		exit(WEXITSTATUS(wait_status));
	fflush(NULL);
	/* A core dump of tbctl would overwrite the command's. */
	prctl(PR_SET_DUMPABLE, 0);
	take_default_action(WTERMSIG(wait_status));
	/* The first process of a pid namespace survives its own signals. */
	exit(128 + WTERMSIG(wait_status));
}
