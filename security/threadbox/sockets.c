// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - sockets: net and unix
 */

#include <linux/net.h>
#include <net/ipv6.h>
#include <net/sock.h>

#include "peers.h"
#include "socket_access.h"

/* Spares a sandbox that promises "net" outright the cost of a call. */
static __always_inline bool is_watched(int family)
{
	return tb_watched(TB_NET) || (family != AF_INET && family != AF_INET6);
}

static __always_inline bool needs_check(const struct socket *sock)
{
	return tb_watched(TB_FORBIDDEN) && is_watched(sock->sk->sk_family);
}

static __always_inline int require(struct socket *sock, const char *operation)
{
	return needs_check(sock) ? tb_check_socket(sock->sk, operation, false) : 0;
}

static int hook_socket_create(int family, int type, int protocol, int kern)
{
	if (!tb_watched(TB_FORBIDDEN) || !is_watched(family) || kern)
		return 0;
	return tb_check_new_socket(family, type, protocol);
}

static int hook_socket_bind(struct socket *sock, struct sockaddr *address, int length)
{
	if (!tb_watched(TB_FORBIDDEN))
		return 0;
	return tb_check_address(sock->sk, "bind", TB_BIND, address, length);
}

static bool is_unspecified(const struct sockaddr *address, int length)
{
	return length >= sizeof(address->sa_family) && address->sa_family == AF_UNSPEC;
}

/* Only this can turn an accepted socket into one that connects somewhere else. */
static int disconnect(struct socket *sock)
{
	int err = require(sock, "disconnect");

	if (!err && sk_is_inet(sock->sk))
		clear_bit(TB_SOCK_ACCEPTED, &sock->flags);
	return err;
}

static int hook_socket_connect(struct socket *sock, struct sockaddr *address, int length)
{
	if (is_unspecified(address, length))
		return disconnect(sock);
	if (!tb_watched(TB_FORBIDDEN))
		return 0;
	return tb_check_address(sock->sk, "connect", TB_CONNECT, address, length);
}

/* listen() binds a socket that is not bound yet, and passes no other hook. */
static int hook_socket_listen(struct socket *sock, int backlog)
{
	struct sockaddr_storage local;
	int length;

	if (!tb_watched(TB_NET) || !sk_is_inet(sock->sk))
		return require(sock, "listen");
	length = kernel_getsockname(sock, (struct sockaddr *)&local);
	return tb_check_address(sock->sk, "listen", TB_BIND, (struct sockaddr *)&local, length);
}

static int hook_socket_accept(struct socket *sock, struct socket *accepted)
{
	/* Every thread's sockets are marked, since a server accepts outside the sandbox. */
	set_bit(TB_SOCK_ACCEPTED, &accepted->flags);
	return require(sock, "accept");
}

/* Source routes choose the first host that a packet goes to. */
static bool is_routing_option(int level, int name)
{
	if (level == SOL_IP)
		return name == IP_OPTIONS || name == IP_RETOPTS;
	return level == SOL_IPV6 &&
	       (name == IPV6_RTHDR || name == IPV6_2292RTHDR || name == IPV6_2292PKTOPTIONS);
}

static bool has_routing_option(struct msghdr *msg)
{
	struct cmsghdr *cmsg;

	/* sendmsg() copies it first; were it in user memory, it could change. */
	if (msg->msg_control_is_user)
		return true;
	for_each_cmsghdr(cmsg, msg)
		if (!CMSG_OK(msg, cmsg) || is_routing_option(cmsg->cmsg_level, cmsg->cmsg_type))
			return true;
	return false;
}

static noinline int check_send(struct sock *sk, struct msghdr *msg)
{
	if (msg->msg_controllen && sk_is_inet(sk) && has_routing_option(msg)) {
		int err = tb_check_socket(sk, "source_route", true);

		if (err)
			return err;
	}
	/* This covers fast open too, which connects without connect(). */
	if (!msg->msg_name || !msg->msg_namelen ||
	    (sk->sk_family == AF_INET6 && is_unspecified(msg->msg_name, msg->msg_namelen)))
		return tb_check_socket(sk, "send", false);
	/* A connected stream ignores the address. */
	if (sk->sk_type != SOCK_DGRAM) {
		int err = tb_check_far_end(sk, "send");

		if (err)
			return err;
	}
	return tb_check_address(sk, "send", TB_CONNECT, msg->msg_name, msg->msg_namelen);
}

static int hook_socket_sendmsg(struct socket *sock, struct msghdr *msg, int size)
{
	return needs_check(sock) ? check_send(sock->sk, msg) : 0;
}

static int hook_socket_recvmsg(struct socket *sock, struct msghdr *msg, int size, int flags)
{
	return require(sock, "receive");
}

static int hook_socket_setsockopt(struct socket *sock, int level, int name)
{
	if (tb_watched(TB_NET) && is_routing_option(level, name))
		return tb_check_socket(sock->sk, "source_route", true);
	return require(sock, "setsockopt");
}

/* Plain options only describe a socket; a protocol's can connect it (SCTP) or read from it. */
static int hook_socket_getsockopt(struct socket *sock, int level, int name)
{
	return level == SOL_SOCKET ? 0 : require(sock, "getsockopt");
}

static int hook_socket_shutdown(struct socket *sock, int how)
{
	return require(sock, "shutdown");
}

static int hook_unix_stream_connect(struct sock *sk, struct sock *peer, struct sock *accepted)
{
	return tb_watched(TB_UNIX) ? tb_check_peer(sk, peer) : 0;
}

static int hook_unix_may_send(struct socket *sock, struct socket *peer)
{
	return tb_watched(TB_UNIX) ? tb_check_peer(sock->sk, peer->sk) : 0;
}

static int check_socket_file(struct file *file, const char *operation)
{
	struct socket *sock = sock_from_file(file);

	return sock ? tb_check_socket(sock->sk, operation, false) : 0;
}

/* splice() from a socket passes no socket hook. */
static int hook_file_permission(struct file *file, int mask)
{
	return tb_watched(TB_FORBIDDEN) && mask & MAY_READ ? check_socket_file(file, "receive") : 0;
}

/* Nor does a packet ring. */
static int hook_mmap_file(struct file *file, unsigned long reqprot, unsigned long prot,
			  unsigned long flags)
{
	return tb_watched(TB_FORBIDDEN) && file ? check_socket_file(file, "mmap") : 0;
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(socket_create, hook_socket_create),
	LSM_HOOK_INIT(socket_bind, hook_socket_bind),
	LSM_HOOK_INIT(socket_connect, hook_socket_connect),
	LSM_HOOK_INIT(socket_listen, hook_socket_listen),
	LSM_HOOK_INIT(socket_accept, hook_socket_accept),
	LSM_HOOK_INIT(socket_sendmsg, hook_socket_sendmsg),
	LSM_HOOK_INIT(socket_recvmsg, hook_socket_recvmsg),
	LSM_HOOK_INIT(socket_setsockopt, hook_socket_setsockopt),
	LSM_HOOK_INIT(socket_getsockopt, hook_socket_getsockopt),
	LSM_HOOK_INIT(socket_shutdown, hook_socket_shutdown),
	LSM_HOOK_INIT(unix_stream_connect, hook_unix_stream_connect),
	LSM_HOOK_INIT(unix_may_send, hook_unix_may_send),
	LSM_HOOK_INIT(file_permission, hook_file_permission),
	LSM_HOOK_INIT(mmap_file, hook_mmap_file),
};

void __init tb_add_socket_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
