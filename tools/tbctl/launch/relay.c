// SPDX-License-Identifier: MIT
/* The relay forwards signals to a child, and makes tbctl stop and exit when the child does. */

#include <errno.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/output.h"
#include "launch/relay.h"

static const struct sigaction default_action = { .sa_handler = SIG_DFL };

void relay_open(struct relay *relay)
{
	sigset_t all;

	*relay = (struct relay){ .stops = -1 };
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &relay->mask);
	/* While SIGCHLD is ignored, the kernel throws exit statuses away. */
	sigaction(SIGCHLD, &default_action, &relay->on_child);
	relay->fd = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
	if (relay->fd < 0)
		die("cannot watch for signals: %s", strerror(errno));
}

void relay_restore(const struct relay *relay)
{
	sigaction(SIGCHLD, &relay->on_child, NULL);
	sigprocmask(SIG_SETMASK, &relay->mask, NULL);
}

bool ended_by(int wait_status, int number)
{
	return WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) == number :
					  WEXITSTATUS(wait_status) == 128 + number;
}

void take_default_action(int number)
{
	sigset_t one, before;

	sigemptyset(&one);
	sigaddset(&one, number);
	sigaction(number, &default_action, NULL);
	kill(getpid(), number);
	sigprocmask(SIG_UNBLOCK, &one, &before);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

static bool suspends(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* A terminal signals a whole process group, but tells only the session's leader of a hangup. */
static bool came_to_the_group(const struct signalfd_siginfo *info)
{
	int number = info->ssi_signo;

	if (info->ssi_code != SI_KERNEL)
		return false;
	if (number == SIGHUP || number == SIGCONT)
		return getsid(0) != getpid();
	return number == SIGINT || number == SIGQUIT || number == SIGWINCH || suspends(number);
}

static void forward(struct relay *relay, const struct signalfd_siginfo *info)
{
	int number = info->ssi_signo;
	pid_t sender = info->ssi_pid;

	/* tbctl sends itself SIGPIPE, when nobody reads its messages. */
	if (number == SIGCHLD || sender == getpid())
		return;
	if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
		relay->interrupted = true;
	if (suspends(number) || number == SIGCONT)
		relay->asked_to_suspend = number != SIGCONT;
	if (sender == relay->child)
		return;
	if (!came_to_the_group(info) || getpgid(relay->child) != getpgrp())
		kill(relay->child, number);
}

static void mirror_stop(const struct relay *relay)
{
	if (relay->stops < 0)
		take_default_action(relay->stopped_by);
	else if (write(relay->stops, &relay->stopped_by, sizeof(relay->stopped_by)) < 0 &&
		 errno != EAGAIN)
		die("cannot pass on that the command stopped: %s", strerror(errno));
}

bool relay_step(struct relay *relay, int *status)
{
	pid_t wanted = relay->stops < 0 ? relay->child : -1, pid;
	struct signalfd_siginfo info;

	while (read(relay->fd, &info, sizeof(info)) > 0)
		forward(relay, &info);
	while ((pid = waitpid(wanted, status, WNOHANG | WUNTRACED | WCONTINUED)) > 0) {
		if (pid != relay->child)
			continue;
		if (WIFEXITED(*status) || WIFSIGNALED(*status))
			return true;
		relay->stopped_by = WIFSTOPPED(*status) ? WSTOPSIG(*status) : 0;
	}
	/*
	 * Whoever sends SIGSTOP only to the child will send SIGCONT only to the child, so in that
	 * case tbctl must not stop.
	 */
	if (suspends(relay->stopped_by) || (relay->stopped_by && relay->asked_to_suspend)) {
		mirror_stop(relay);
		relay->stopped_by = 0;
	}
	return false;
}
