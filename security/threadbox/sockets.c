// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - sockets: net and unix
 */

#include <linux/net.h>
#include <linux/netlink.h>
#include <net/af_unix.h>
#include <net/sock.h>

#include "check.h"

/* The promise that a socket falls under. A caller's sockaddr never decides it. */
static u32 promise_for(int family, int protocol)
{
	switch (family) {
	case AF_UNIX:
		return TB_UNIX;
	case AF_INET:
	case AF_INET6:
		return TB_NET;
	case AF_NETLINK:
		return protocol == NETLINK_ROUTE ? TB_NET : TB_FORBIDDEN;
	default:
		return TB_FORBIDDEN;
	}
}

static bool is_named(struct sock *sk)
{
	return READ_ONCE(unix_sk(sk)->addr);
}

/* True of a socketpair, and of a socket that is not yet connected: the rest have a named end. */
static bool is_private(struct sock *sk)
{
	struct sock *peer = unix_peer_get(sk);
	bool private;

	if (!peer)
		return !is_named(sk);
	/* SO_PASSCRED names a datagram pair, but no other datagram socket has peer credentials. */
	private = (!is_named(sk) && !is_named(peer)) ||
		  (sk->sk_type == SOCK_DGRAM && READ_ONCE(sk->sk_peer_pid) &&
		   READ_ONCE(unix_sk(peer)->peer) == sk);
	sock_put(peer);
	return private;
}

static enum tb_answer ask_use(const struct tb_layer *layer, struct tb_request *request)
{
	if (tb_policy_has_stdio(layer->policy, request->sk))
		return TB_EXEMPT;
	return tb_promised(layer, request->promise) ? TB_GRANTED : TB_REFUSED;
}

/* With an @address, the socket is being turned somewhere new. */
static noinline int check_socket(struct sock *sk, const char *operation,
				 const struct sockaddr *address, int length)
{
	struct tb_request request;
	u32 promise = promise_for(sk->sk_family, sk->sk_protocol);

	/* NFS and CIFS use their own sockets in the caller's context. */
	if (!tb_watched(promise) || sk->sk_kern_sock || !in_task())
		return 0;
	if (promise == TB_UNIX && !address && is_private(sk))
		return 0;
	request = (struct tb_request) {
		.promise = promise,
		.operation = operation,
		.ask = address ? NULL : ask_use,
		.sk = sk,
		.address = address,
		.address_length = length,
		.probe = sk->sk_family == AF_NETLINK,
	};
	return tb_check(&request);
}

static __always_inline int require(struct socket *sock, const char *operation,
				   const struct sockaddr *address, int length)
{
	return tb_watched(TB_FORBIDDEN) ? check_socket(sock->sk, operation, address, length) : 0;
}

static int hook_socket_create(int family, int type, int protocol, int kern)
{
	/* A unix socket reaches nothing until it is bound or connected. */
	if (!tb_watched(TB_FORBIDDEN) || kern || family == AF_UNIX)
		return 0;
	/* glibc and PAM try netlink unasked. */
	if (family == AF_NETLINK)
		return tb_check_probe(promise_for(family, protocol), "socket");
	return tb_require(promise_for(family, protocol), "socket");
}

static int hook_socket_bind(struct socket *sock, struct sockaddr *address, int length)
{
	return require(sock, "bind", address, length);
}

static int hook_socket_connect(struct socket *sock, struct sockaddr *address, int length)
{
	return require(sock, "connect", address, length);
}

static int hook_socket_listen(struct socket *sock, int backlog)
{
	return require(sock, "listen", NULL, 0);
}

static int hook_socket_accept(struct socket *sock, struct socket *accepted)
{
	return require(sock, "accept", NULL, 0);
}

static int hook_socket_sendmsg(struct socket *sock, struct msghdr *msg, int size)
{
	return require(sock, "send", msg->msg_namelen ? msg->msg_name : NULL, msg->msg_namelen);
}

static int hook_socket_recvmsg(struct socket *sock, struct msghdr *msg, int size, int flags)
{
	return require(sock, "receive", NULL, 0);
}

static int hook_socket_setsockopt(struct socket *sock, int level, int name)
{
	return require(sock, "setsockopt", NULL, 0);
}

/* Plain options only describe a socket; a protocol's can connect it (SCTP) or read from it. */
static int hook_socket_getsockopt(struct socket *sock, int level, int name)
{
	return level == SOL_SOCKET ? 0 : require(sock, "getsockopt", NULL, 0);
}

static int hook_socket_shutdown(struct socket *sock, int how)
{
	return require(sock, "shutdown", NULL, 0);
}

static int check_socket_file(struct file *file, const char *operation)
{
	struct socket *sock = sock_from_file(file);

	return sock ? check_socket(sock->sk, operation, NULL, 0) : 0;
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
	LSM_HOOK_INIT(file_permission, hook_file_permission),
	LSM_HOOK_INIT(mmap_file, hook_mmap_file),
};

void __init tb_add_socket_hooks(void)
{
	security_add_hooks(hooks, ARRAY_SIZE(hooks), &tb_lsmid);
}
