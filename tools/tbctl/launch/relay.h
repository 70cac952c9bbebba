/* SPDX-License-Identifier: MIT */
/* The relay forwards signals to a child, and makes tbctl stop and exit when the child does. */
#ifndef THREADBOX_RELAY_H
#define THREADBOX_RELAY_H

#include <signal.h>
#include <stdbool.h>

struct relay {
	/* This becomes readable when relay_step() has work to do. */
	int fd;
	pid_t child;
	/* This is the signal that stopped the child, or 0 if it is running. */
	int stopped_by;
	bool asked_to_suspend;
	bool interrupted;
	/*
	 * A keeper reports the child's stops to this descriptor, and also reaps orphans. Outside a
	 * keeper it is -1.
	 */
	int stops;
	/* These are the signal mask and the SIGCHLD action that tbctl was started with. */
	sigset_t mask;
	struct sigaction on_child;
};

/* Blocks all signals. The caller then starts the child, and sets @relay->child. */
void relay_open(struct relay *relay);
/* Puts signals as they were before relay_open(). Safe after vfork(). */
void relay_restore(const struct relay *relay);
/* Handles the signals that wait. Returns true, and the wait status, once the child has ended. */
bool relay_step(struct relay *relay, int *status);

/*
 * Returns whether signal @number ended the child, or a child of a shell, which then exits with 128
 * + @number.
 */
bool ended_by(int wait_status, int number);
/* Takes the default action of signal @number, whatever its mask and disposition. */
void take_default_action(int number);

#endif
