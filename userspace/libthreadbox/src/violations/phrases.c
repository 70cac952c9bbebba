// SPDX-License-Identifier: MIT
/* Operations in plain words. */

#include <string.h>

#include "common/private.h"

/* An operation that is not in this table is shown under the kernel's name for it. */
static const struct {
	const char *operation, *alone, *with_object;
} phrases[] = {
	{ "accept", "accept a connection", "accept a connection on" },
	{ "bind", "bind a socket", "bind to" },
	{ "capability", "use a capability", NULL },
	{ "capset", "change capabilities", NULL },
	{ "cgroup", "start a process in another cgroup", NULL },
	{ "chattr", "change a file's attributes", "change the attributes of" },
	{ "chmod", "change a file's mode", "change the mode of" },
	{ "chown", "change a file's owner", "change the owner of" },
	{ "connect", "connect a socket", "connect to" },
	{ "exec", "execute a program", "execute" },
	{ "fork", "start a process", NULL },
	{ "getsockopt", "getsockopt", "read an option of the connection to" },
	{ "listen", "listen on a socket", "listen on" },
	{ "mkdir", "make a directory", "make the directory" },
	{ "receive", "receive from a socket", "receive from" },
	{ "rmdir", "remove a directory", "remove the directory" },
	{ "send", "send on a socket", "send to" },
	{ "setgid", "change the group id", NULL },
	{ "setsockopt", "setsockopt", "set an option of the connection to" },
	{ "setuid", "change the user id", NULL },
	{ "shutdown", "shutdown", "shut down the connection to" },
	{ "signal", "signal another process", NULL },
	{ "socket", "create a socket", NULL },
	{ "symlink", "make a symbolic link", "make the symbolic link" },
	{ "tcsetpgrp", "hand the terminal to a process group", NULL },
	{ "thread", "start a thread", NULL },
	{ "unlink", "remove a file", "remove" },
	{ "utimes", "change a file's times", "change the times of" },
};

const char *tb_phrase_for(const char *operation, bool has_object)
{
	for (size_t i = 0; i < TB_COUNT(phrases); i++)
		if (!strcmp(operation, phrases[i].operation))
			return has_object ? phrases[i].with_object ?: operation : phrases[i].alone;
	return operation;
}
