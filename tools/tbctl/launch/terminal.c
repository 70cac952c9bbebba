// SPDX-License-Identifier: MIT
/* Leaving the caller's terminal in order after a command. */

#include <errno.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "common/output.h"
#include "launch/terminal.h"

static bool began_in_foreground;
static struct termios settings;

void terminal_note(void)
{
	began_in_foreground =
		tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &settings) == 0;
}

void terminal_reclaim(bool was_stopped)
{
	pid_t foreground = began_in_foreground ? tcgetpgrp(STDIN_FILENO) : -1;
	bool was_taken = foreground != getpgrp();
	sigset_t stop, before;

	/* A group that is still alive has its own claim, as the caller's shell has after `bg`. */
	if (foreground <= 0 || (was_taken && (kill(-foreground, 0) == 0 || errno != ESRCH)))
		return;
	sigemptyset(&stop);
	sigaddset(&stop, SIGTTOU);
	sigprocmask(SIG_BLOCK, &stop, &before);
	if (was_taken)
		tcsetpgrp(STDIN_FILENO, getpgrp());
	/* Otherwise the caller's shell would run the lines that were meant for the sandbox. */
	if (was_stopped)
		tcsetattr(STDIN_FILENO, TCSAFLUSH, &settings);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (was_stopped && was_taken)
		say("the confined shell has ended, so what you type now runs OUTSIDE the sandbox");
}
