/* SPDX-License-Identifier: MIT */
/* Starting a command under a policy, and seeing it to its end. */
#ifndef THREADBOX_LAUNCH_H
#define THREADBOX_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>
#include <threadbox_tool.h>

#include "events/event.h"
#include "launch/relay.h"

/* A keeper supervises a launch through these callbacks. Each gets the launch's context. */
struct watch {
	/* The relay is already open, so that no signal is lost while the keeper starts. */
	const struct relay *relay;
	/*
	 * Runs in the command's process, after vfork() and before it is confined. Returns -1 with
	 * errno set if it fails.
	 */
	int (*enter)(void *context);
	/* Runs once the command has started. */
	void (*begin)(void *context);
	/* Runs before each wait, and before signals are handled. Returns a timeout for poll(). */
	int (*check)(void *context, bool signalled);
	/* Runs when the command has ended, before the last events are read. */
	void (*finish)(void *context);
	/* Runs after that, while the observer is waited for. Returns a timeout, or 0 to give up. */
	int (*linger)(void *context);
};

struct launch {
	char **argv;
	/*
	 * The policy must not be compiled yet, because launch_and_wait() first adds to the baseline
	 * the files that the command needs to start. If it is NULL the command is not confined, and
	 * argv[0] must be its path.
	 */
	struct threadbox_policy *policy;
	/* Unless this is NULL, the program is sought there if the environment has no PATH. */
	const char *fallback_path;
	/* This is NULL unless the command's requests go through a proxy. */
	struct proxy *proxy;
	/* This is NULL unless the run is observed, which takes a keeper. */
	struct observer *observer;
	/* THREADBOX_RUN_* bits. */
	uint32_t flags;
	/* The command's standard output goes to tbctl's standard error. */
	bool output_to_stderr;
	/* Called for each line of the run, up to the last one before launch_and_wait() returns. */
	void (*on_event)(const struct event *event, void *context);
	void *context;
	/* This is NULL unless the run has a keeper. */
	const struct watch *watch;

	/* This gets set if tbctl, and through it the command, got a signal to terminate. */
	bool interrupted;
	/* It sets this if the command itself was killed for a violation. */
	bool was_killed;
	/* It counts here the requests that the proxy refused. */
	unsigned long refused_requests;
};

/*
 * Returns the command's wait status. If it cannot start, says why and exits with 125 to 127.
 * Signals stay blocked afterwards, so that a late one cannot cut a report short.
 */
int launch_and_wait(struct launch *launch);

/* Ends tbctl with the same exit status or signal as the command. */
_Noreturn void exit_like(int wait_status);

#endif
