/* SPDX-License-Identifier: MIT */
/* Starting a command under a policy, and seeing it to its end. */
#ifndef THREADBOX_LAUNCH_H
#define THREADBOX_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>
#include <threadbox_tool.h>

#include "events/event.h"
#include "launch/relay.h"

/* How a keeper takes part. Each function gets the context of the launch. */
struct watch {
	/* Open already, so that no signal is lost on the way to the keeper. */
	const struct relay *relay;
	/* In the command, after vfork() and before its sandbox. Returns -1 with errno set. */
	int (*enter)(void *context);
	/* Before each wait, and before signals are handled. Returns a timeout for poll(). */
	int (*check)(void *context, bool signalled);
	/* When the command has ended, and before the last events are read. */
	void (*finish)(void *context);
};

struct launch {
	char **argv;
	/* Not compiled yet: launch() adds to the baseline what starting the command needs. */
	struct threadbox_policy *policy;
	/* THREADBOX_RUN_* bits. */
	uint32_t flags;
	/* The command's standard output goes to tbctl's standard error. */
	bool output_to_stderr;
	/* Called for each line of the run, up to the last one before launch() returns. */
	void (*on_event)(const struct event *event, void *context);
	void *context;
	/* NULL unless the run is contained. */
	const struct watch *watch;

	/* Out: a signal that asks to stop reached tbctl, and through it the command. */
	bool interrupted;
};

/*
 * Returns the command's wait status. If it cannot start, says why and exits with 125 to 127.
 * Signals stay blocked afterwards, so that a late one cannot cut a report short.
 */
int launch(struct launch *launch);

/* Ends tbctl as the command ended. */
_Noreturn void exit_like(int wait_status);

#endif
