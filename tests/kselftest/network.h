/* SPDX-License-Identifier: GPL-2.0-only */
/* The servers that rows about addresses start from, in a network with nothing but loopback. */
#ifndef THREADBOX_TEST_NETWORK_H
#define THREADBOX_TEST_NETWORK_H

#include "rule_table.h"
#include "sockets.h"

#include <net/if.h>

#define HERE	"127.0.0.1"
#define THERE	"127.0.0.2"
#define GOOD	5000
#define BAD	5001
#define FREE	5002

static struct pollfd servers[16];
static int server_count, held;

/* A unix address if @port is negative. */
static inline struct address at(const char *host, int port)
{
	int family = port < 0 ? AF_UNIX : strchr(host, ':') ? AF_INET6 : AF_INET;
	struct address address = local_address(family, host);

	if (family != AF_UNIX) {
		address.v4.sin_port = htons(port);
		inet_pton(family, host, family == AF_INET ? (void *)&address.v4.sin_addr :
							    (void *)&address.v6.sin6_addr);
	} else if (host[0] == '@') {
		address.un.sun_path[0] = '\0';
		address.size = sizeof(sa_family_t) + strlen(host);
	}
	return address;
}

static inline int bound(int type, struct address to)
{
	int fd = socket(to.any.sa_family, type, 0);

	return fd < 0 || bind(fd, &to.any, to.size) ? -1 : fd;
}

static inline int connect_to(int fd, struct address to)
{
	return fd < 0 || connect(fd, &to.any, to.size) ? -1 : fd;
}

static inline long send_to(int fd, int flags, struct address to)
{
	return fd < 0 ? fd : sendto(fd, "x", 1, flags, &to.any, to.size);
}

static inline int dial(int type, const char *host, int port)
{
	return connect_to(socket(at(host, port).any.sa_family, type, 0), at(host, port));
}

static inline long datagram(const char *host, int port)
{
	return send_to(socket(at(host, port).any.sa_family, SOCK_DGRAM, 0), 0, at(host, port));
}

#define stream(host, port)	dial(SOCK_STREAM, host, port)
#define tcp()			socket(AF_INET, SOCK_STREAM, 0)
#define udp()			socket(AF_INET, SOCK_DGRAM, 0)
#define udp6()			socket(AF_INET6, SOCK_DGRAM, 0)
#define mptcp()			socket(AF_INET, SOCK_STREAM, IPPROTO_MPTCP)
#define ping()			socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP)

static void serve(int type, const char *host, int port)
{
	int fd = must(bound(type, at(host, port)));

	if (type == SOCK_STREAM)
		must(listen(fd, 4));
	servers[server_count++] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

static void prepare_world(void)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	must(unshare(CLONE_NEWNET));
	must(ioctl(udp(), SIOCSIFFLAGS, &loopback));
	/* In a new network, not even root may make a ping socket. */
	write_text("/proc/sys/net/ipv4/ping_group_range", "0 0");
	must(mkdir("run", 0755));
	server_count = 0;
	for (int port = GOOD; port <= BAD; port++) {
		serve(SOCK_STREAM, "::", port);
		serve(SOCK_DGRAM, "::", port);
	}
	serve(SOCK_STREAM, "run/good", -1);
	serve(SOCK_STREAM, "run/bad", -1);
	serve(SOCK_DGRAM, "run/good_log", -1);
	serve(SOCK_DGRAM, "run/bad_log", -1);
	serve(SOCK_STREAM, "@good", -1);
	serve(SOCK_STREAM, "@good2", -1);
	serve(SOCK_DGRAM, "@log", -1);
	must(symlink("run/good", "to_good"));
	must(symlink("bad", "run/good_link"));
}

static unsigned long world_digest(void)
{
	return tree_digest() + must(poll(servers, server_count, 0));
}

/* Takes the connection that is waiting, at whichever server. */
static inline int accept_waiting(void)
{
	int i = 0;

	must(poll(servers, server_count, -1));
	while (!servers[i].revents)
		i++;
	return must(accept(servers[i].fd, NULL, NULL));
}

/* These hold one end of a new connection, and leave no server with anything to accept. */
static inline void accepted(const char *host, int port)
{
	must(stream(host, port));
	held = accept_waiting();
}

static inline int opened(const char *host, int port)
{
	int far_end;

	held = must(stream(host, port));
	far_end = accept_waiting();
	must(write(far_end, "data", 4));
	return far_end;
}

static inline long send_held(void)
{
	return write(held, "x", 1);
}

static inline long receive_held(void)
{
	return read(held, outcome->data, 4);
}

#endif
