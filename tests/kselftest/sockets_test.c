// SPDX-License-Identifier: GPL-2.0-only
/* The table's rows for the sockets of net and unix. */
#include "promise_table.h"
#include "sockets.h"

#include <linux/netlink.h>

static struct address target, spare;
static int server, client, peer, channel[2];

static void unconnected(int family, int type)
{
	server = start_server(family, type);
	client = must(socket(family, type, 0));
	target = address_of(server);
	spare = local_address(family, "spare");
}

static void waiting(int family)
{
	unconnected(family, SOCK_STREAM);
	must(connect(client, &target.any, target.size));
	readable(server, -1);
}

static void connected(int family)
{
	waiting(family);
	peer = must(accept(server, NULL, NULL));
	must(write(peer, "x", 1));
	readable(client, -1);
	must(pipe(channel));
	must(write(channel[1], "x", 1));
}

static void bound(int family)
{
	unconnected(family, SOCK_STREAM);
	must(bind(client, &spare.any, spare.size));
}

static bool is_bound(void)
{
	struct address own = address_of(client);

	return own.any.sa_family == AF_UNIX ? exists("spare") : own.v4.sin_port;
}

/* Loopback may deliver late, so wait for whatever was reported as sent. */
#define REACHED(fd) readable(fd, SUCCEEDED ? -1 : 0)

#define FAMILY_ROWS(needed, prefix, family)							\
	static void prefix##_stream(void) { unconnected(family, SOCK_STREAM); }			\
	static void prefix##_datagram(void) { unconnected(family, SOCK_DGRAM); }		\
	static void prefix##_bound(void) { bound(family); }					\
	static void prefix##_waiting(void) { waiting(family); }					\
	static void prefix##_connected(void) { connected(family); }				\
	NEEDS(needed, prefix##_bind, prefix##_stream, bind(client, &spare.any, spare.size),	\
	      is_bound());									\
	NEEDS(needed, prefix##_listen, prefix##_bound, listen(client, 1),			\
	      socket_option(client, SO_ACCEPTCONN));						\
	NEEDS(needed, prefix##_connect, prefix##_stream,					\
	      connect(client, &target.any, target.size), REACHED(server));			\
	NEEDS(needed, prefix##_accept, prefix##_waiting, accept(server, NULL, NULL),		\
	      !readable(server, 0));								\
	NEEDS(needed, prefix##_sendto, prefix##_datagram,					\
	      sendto(client, "x", 1, 0, &target.any, target.size), REACHED(server));		\
	NEEDS(needed, prefix##_send, prefix##_connected, send(client, "x", 1, 0),		\
	      REACHED(peer));									\
	NEEDS(needed, prefix##_receive, prefix##_connected, recv(client, outcome->data, 1, 0),	\
	      !readable(client, 0));								\
	NEEDS(needed, prefix##_splice_from, prefix##_connected,					\
	      splice(client, NULL, channel[1], NULL, 1, 0), !readable(client, 0))

FAMILY_ROWS(NET, v4, AF_INET);
FAMILY_ROWS(NET, v6, AF_INET6);
FAMILY_ROWS(UNIX, local, AF_UNIX);

NEEDS(NET, v4_socket, nothing, socket(AF_INET, SOCK_STREAM, 0), SUCCEEDED);
NEEDS(NET, v6_socket, nothing, socket(AF_INET6, SOCK_DGRAM, 0), SUCCEEDED);
NEEDS(NET, mptcp_socket, nothing, socket(AF_INET, SOCK_STREAM, IPPROTO_MPTCP), SUCCEEDED);
NEEDS(NET, write, v4_connected, write(client, "x", 1), REACHED(peer));
NEEDS(NET, read, v4_connected, read(client, outcome->data, 1), !readable(client, 0));
NEEDS(NET, splice_to, v4_connected, splice(channel[0], NULL, client, NULL, 1, 0), REACHED(peer));
NEEDS(NET, map, v4_connected, mmap(NULL, 4096, PROT_READ, MAP_SHARED, client, 0), SUCCEEDED);
NEEDS(NET, fast_open, v4_stream, sendto(client, "x", 1, MSG_FASTOPEN, &target.any, target.size),
	REACHED(server));
NEEDS(NET, set_option, v4_stream,
	setsockopt(client, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int)),
	socket_option(client, SO_KEEPALIVE));
NEEDS(NET, get_option, v4_stream,
	getsockopt(client, IPPROTO_IP, IP_TTL, outcome->data, &(socklen_t){ 4 }), SUCCEEDED);
NEEDS(NET, shut_down, v4_connected, shutdown(client, SHUT_WR), REACHED(peer));

TEST(route_netlink_works_under_net)
{
	confine(NET, KILL);
	EXPECT_LE(0, socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
}

TEST(route_netlink_fails_quietly_without_net)
{
	confine(ALL & ~NET, KILL);
	EXPECT_EQ(-1, socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
}

TEST(standard_streams_stay_usable)
{
	v4_connected();
	must(dup2(client, STDIN_FILENO));
	confine(0, KILL);
	EXPECT_EQ(1, write(STDIN_FILENO, "x", 1));
}

TEST(a_socket_does_not_become_a_standard_stream_later)
{
	v4_connected();
	confine(0, DENY);
	must(dup2(client, STDIN_FILENO));
	EXPECT_EQ(EPERM, error_of(write(STDIN_FILENO, "x", 1)));
}

TEST(a_socketpair_reaches_nobody_else)
{
	enter_empty_directory();
	local_datagram();
	confine(0, DENY);
	must(socketpair(AF_UNIX, SOCK_DGRAM, 0, channel));
	EXPECT_EQ(EPERM, error_of(sendto(channel[0], "x", 1, 0, &target.any, target.size)));
	EXPECT_EQ(EPERM, error_of(connect(channel[0], &target.any, target.size)));
	EXPECT_FALSE(readable(server, 0));
}

TEST_HARNESS_MAIN
