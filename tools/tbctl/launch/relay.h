/* SPDX-License-Identifier: MIT */
/* Standing in for a child: signals go down to it, and its stops and its end come up. */
#ifndef THREADBOX_RELAY_H
#define THREADBOX_RELAY_H

#include <signal.h>
#include <stdbool.h>

struct relay {
	/* Readable when relay_step() has work. */
	int fd;
	pid_t child;
	/* The signal that has the child stopped, or 0. */
	int stopped_by;
	bool asked_to_suspend;
	bool interrupted;
	/* In a keeper, where to report the stops of the child; else -1. A keeper reaps orphans. */
	int stops;
	/* What tbctl was started with. */
	sigset_t mask;
	struct sigaction on_child;
};

/* Holds signals back from now on. The caller starts the child, and sets @relay->child. */
void relay_open(struct relay *relay);
/* Puts signals as they were before relay_open(). Safe after vfork(). */
void relay_restore(const struct relay *relay);
/* Handles the signals that wait. Returns true, and the wait status, once the child has ended. */
bool relay_step(struct relay *relay, int *status);

/* Whether signal @number ended a child, or a child of its: a shell exits with 128 + @number. */
bool ended_by(int wait_status, int number);
/* Takes the default action of signal @number, whatever its mask and disposition. */
void take_default_action(int number);

#endif
