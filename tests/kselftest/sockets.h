/* SPDX-License-Identifier: GPL-2.0-only */
/* Sockets on loopback and in the working directory, made before a thread is confined. */
#ifndef THREADBOX_TEST_SOCKETS_H
#define THREADBOX_TEST_SOCKETS_H

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "sandbox.h"

struct address {
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un un;
	};
	socklen_t size;
};

/* Any free port on loopback, or a unix path. */
static inline struct address local_address(int family, const char *path)
{
	struct address address;

	memset(&address, 0, sizeof(address));
	address.any.sa_family = family;
	address.size = sizeof(address.un);
	if (family == AF_INET)
		address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else if (family == AF_INET6)
		address.v6.sin6_addr = in6addr_loopback;
	else
		snprintf(address.un.sun_path, sizeof(address.un.sun_path), "%s", path);
	return address;
}

static inline struct address address_of(int fd)
{
	struct address address = { .size = sizeof(address.un) };

	must(getsockname(fd, &address.any, &address.size));
	return address;
}

static inline int start_server(int family, int type)
{
	struct address address = local_address(family, "server");
	int fd = must(socket(family, type, 0));

	must(bind(fd, &address.any, address.size));
	if (type == SOCK_STREAM)
		must(listen(fd, 4));
	return fd;
}

static inline bool readable(int fd, int milliseconds)
{
	struct pollfd event = { .fd = fd, .events = POLLIN };

	return must(poll(&event, 1, milliseconds));
}

static inline int socket_option(int fd, int name)
{
	socklen_t size = sizeof(int);
	int value;

	must(getsockopt(fd, SOL_SOCKET, name, &value, &size));
	return value;
}

#endif
