// SPDX-License-Identifier: MIT
/* Plain C functions that the Python binding calls through cffi, beside libthreadbox's. */

#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "glue.h"

unsigned long long glue_standard_sockets(void)
{
	unsigned long long hash = 0;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		uint64_t cookie = 0;
		socklen_t size = sizeof(cookie);

		/* The kernel gives each socket a unique cookie. For any other file it stays 0. */
		getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &size);
		hash = hash * 0x9e3779b97f4a7c15 + cookie;
	}
	return hash;
}

bool glue_signal_is_unused(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL;
}

int glue_memory_file(void)
{
	return memfd_create("threadbox", MFD_CLOEXEC);
}

void *glue_save_action(int number)
{
	struct sigaction *action = malloc(sizeof(*action));

	if (action && sigaction(number, NULL, action) == 0)
		return action;
	free(action);
	return NULL;
}

void glue_restore_action(int number, void *action)
{
	sigaction(number, action, NULL);
	free(action);
}
