// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - where a socket leads
 */

#include <linux/unaligned.h>
#include <net/addrconf.h>
#include <net/af_unix.h>
#include <net/route.h>
#include <net/sock.h>
#if IS_MODULE(CONFIG_IPV6)
#include <net/ipv6_stubs.h>
#endif

#include "peers.h"

/* This asks getname() for the peer even while the socket is connecting, as SO_PEERNAME does. */
#define PEER_IN_ANY_STATE 2

/* Returns false if the peer has closed, and so has let go of its file. */
static bool find_socket_file(struct sock *sk, struct path *path)
{
	struct sock *peer;

	scoped_guard(spinlock, &unix_sk(sk)->lock) {
		peer = unix_sk(sk)->peer;
		if (!peer)
			return false;
		sock_hold(peer);
	}
	scoped_guard(spinlock, &unix_sk(peer)->lock) {
		if (unix_sk(peer)->path.dentry) {
			*path = unix_sk(peer)->path;
			path_get(path);
		}
	}
	sock_put(peer);
	return path->dentry;
}

/**
 * tb_find_far_end() - find what a socket is connected to
 * @sk: The socket.
 * @end: Receives the answer.
 *
 * Context: May sleep.
 * Return: false if @sk has no peer that a rule could name.
 */
bool tb_find_far_end(struct sock *sk, struct tb_far_end *end)
{
	struct socket *sock = sk->sk_socket;
	const struct sockaddr_un *local = (const void *)&end->address;

	end->path = (struct path) {};
	if (!sk_is_inet(sk) && sk->sk_family != AF_UNIX)
		return false;
	end->length = READ_ONCE(sock->ops)->getname(sock, (struct sockaddr *)&end->address,
						    PEER_IN_ANY_STATE);
	if (end->length <= (int)sizeof(sa_family_t))
		return false;
	return sk_is_inet(sk) || !local->sun_path[0] || find_socket_file(sk, &end->path);
}

/**
 * tb_is_own_ipv4() - ask whether an IPv4 address is this machine's, other than for loopback
 * @sk: A socket, whose network namespace counts.
 * @host: The address, in network order.
 *
 * Return: true if it is.
 */
bool tb_is_own_ipv4(const struct sock *sk, const u8 *host)
{
	__be32 address = get_unaligned((const __be32 *)host);

	return !ipv4_is_loopback(address) && inet_addr_type(sock_net(sk), address) == RTN_LOCAL;
}

/**
 * tb_is_own_ipv6() - ask whether an IPv6 address is this machine's, other than for loopback
 * @sk: A socket, whose network namespace counts.
 * @host: The address.
 *
 * Return: true if it is.
 */
bool tb_is_own_ipv6(const struct sock *sk, const struct in6_addr *host)
{
	/* An IPv4 socket can be given this address even if IPv6 is off, and has no tables. */
	if (sk->sk_family != AF_INET6 || ipv6_addr_loopback(host))
		return false;
#if IS_MODULE(CONFIG_IPV6)
	return !IS_ERR_OR_NULL(ipv6_stub->ipv6_dev_find(sock_net(sk), host, NULL));
#else
	return IS_ENABLED(CONFIG_IPV6) && ipv6_chk_addr(sock_net(sk), host, NULL, 0);
#endif
}
