// SPDX-License-Identifier: GPL-2.0-only
/* Does one thing as a new program, and exits with its answer or its error. */
#include "sandbox.h"

#include <netinet/in.h>

/* Whether a declaration stops a read. */
static int read_in_sandbox(const char *path)
{
	confine(NET, DENY);
	return error_of(open(path, O_RDONLY));
}

static int read_often(const char *path, long times)
{
	while (times--)
		close(must(open(path, O_RDONLY)));
	return 0;
}

/* Connects to a server of the test's, on the port that @port spells. */
static int dial_loopback(const char *port)
{
	struct sockaddr_in address = { AF_INET, htons(atoi(port)), { htonl(INADDR_LOOPBACK) } };

	return error_of(connect(must(socket(AF_INET, SOCK_STREAM, 0)), (void *)&address,
				sizeof(address)));
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "leave"))
		return leave(strtoull(argv[2], NULL, 10));
	if (argc == 3 && !strcmp(argv[1], "read"))
		return error_of(open(argv[2], O_RDONLY));
	if (argc == 3 && !strcmp(argv[1], "ask_to_write"))
		return error_of(access(argv[2], W_OK));
	if (argc == 3 && !strcmp(argv[1], "ask_to_read"))
		return error_of(access(argv[2], R_OK));
	if (argc == 3 && !strcmp(argv[1], "is_refused"))
		return error_of(open(argv[2], O_RDONLY)) != EPERM;
	if (argc == 3 && !strcmp(argv[1], "read_in_sandbox"))
		return read_in_sandbox(argv[2]);
	if (argc == 3 && !strcmp(argv[1], "read_often"))
		return read_often(".", atol(argv[2]));
	if (argc == 3 && !strcmp(argv[1], "connect"))
		return dial_loopback(argv[2]);
	if (argc == 3 && !strcmp(argv[1], "exec_and_read"))
		return error_of(execl("/proc/self/exe", "again", "read", argv[2], NULL));
	if (argc == 2 && !strcmp(argv[1], "flags"))
		return state().flags;
	if (argc == 2 && !strcmp(argv[1], "scopes"))
		return state().scopes;
	if (argc == 2 && !strcmp(argv[1], "is_root"))
		return !geteuid();
	return 255;
}
