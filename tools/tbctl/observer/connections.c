// SPDX-License-Identifier: MIT
/* Ending a run's open connections, whose use the compat backend cannot refuse. */

#include <errno.h>
#include <glob.h>
#include <linux/filter.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "observer/connections.h"

/* A socket that the command inherited as a standard stream is the caller's as well. */
static bool is_standard_stream(const struct stat *socket)
{
	struct stat stream;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fstat(fd, &stream) == 0 && stream.st_dev == socket->st_dev &&
		    stream.st_ino == socket->st_ino)
			return true;
	return false;
}

static int option_of(int fd, int name)
{
	int value = -1;

	getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){ sizeof(value) });
	return value;
}

/* A datagram socket goes on receiving after shutdown(), so it gets a filter that drops all. */
static bool stop_receiving(int fd)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	const struct sock_fprog program = { 1, &drop };
	struct sock_filter attached;
	socklen_t count = 1;

	/* These fail if the filter is locked, as by an earlier drop, so the result is read back. */
	setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program));
	setsockopt(fd, SOL_SOCKET, SO_LOCK_FILTER, &(int){ 1 }, sizeof(int));
	return getsockopt(fd, SOL_SOCKET, SO_GET_FILTER, &attached, &count) == 0 && count == 1 &&
	       attached.code == drop.code && attached.k == drop.k;
}

static bool shut_down(pid_t pid, int number)
{
	int process = syscall(SYS_pidfd_open, pid, 0);
	int fd = process < 0 ? -1 : syscall(SYS_pidfd_getfd, process, number, 0);
	bool is_reached = fd >= 0 || errno == ESRCH || errno == EBADF;

	if (fd >= 0) {
		int family = option_of(fd, SO_DOMAIN);

		if (family == AF_INET || family == AF_INET6) {
			shutdown(fd, SHUT_RDWR);
			is_reached = option_of(fd, SO_TYPE) == SOCK_STREAM || stop_receiving(fd);
		}
		close(fd);
	}
	if (process >= 0)
		close(process);
	return is_reached;
}

bool end_connections(void)
{
	bool is_whole = true;
	glob_t links;

	if (getpid() != 1 || glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links))
		return false;
	for (size_t i = 0; i < links.gl_pathc; i++) {
		struct stat status;
		int pid, number;

		if (sscanf(links.gl_pathv[i], "/proc/%d/fd/%d", &pid, &number) == 2 && pid != 1 &&
		    stat(links.gl_pathv[i], &status) == 0 && S_ISSOCK(status.st_mode) &&
		    !is_standard_stream(&status))
			is_whole &= shut_down(pid, number);
	}
	globfree(&links);
	return is_whole;
}
