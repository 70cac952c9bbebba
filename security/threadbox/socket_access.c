// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - how a layer answers for a socket
 */

#include <linux/namei.h>
#include <linux/netlink.h>
#include <net/af_unix.h>
#include <net/ipv6.h>
#include <net/sock.h>

#include "file_access.h"
#include "mounts.h"
#include "observers.h"
#include "peers.h"
#include "socket_access.h"

#define DNS_PORT 53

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

/* Other protocols have ways to an address that no rule would see. */
static bool rules_can_follow(int family, int type, int protocol)
{
	if (family != AF_INET && family != AF_INET6)
		return true;
	if (type == SOCK_STREAM)
		return !protocol || protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP;
	return type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP);
}

static bool has_rules(const struct tb_layer *layer, const struct tb_request *request)
{
	return layer->policy->reach & request->promise && !request->needs_promise;
}

/* A BLOCK rule could not follow a use that is beyond rules, so it takes that use away. */
static bool is_promised(const struct tb_layer *layer, const struct tb_request *request)
{
	return tb_promised(layer, request->promise) &&
	       !(request->needs_promise && layer->policy->addresses.blocked & request->promise);
}

/* libc keeps its connection to a name service, which an unconfined thread may have made. */
static bool has_quiet_peer(const struct tb_layer *layer, struct sock *sk)
{
	const struct unix_address *address;
	struct sock *peer;

	if (!layer->baseline || !sk || sk->sk_family != AF_UNIX)
		return false;
	guard(spinlock)(&unix_sk(sk)->lock);
	peer = unix_sk(sk)->peer;
	/* Pairs with the release in __unix_set_addr_hash(). */
	address = peer ? smp_load_acquire(&unix_sk(peer)->addr) : NULL;
	return address && tb_addresses_match(&layer->baseline->addresses, TB_CONNECT,
					     (const void *)address->name,
					     address->len, sk) == TB_MATCH_QUIET;
}

static enum tb_answer ask_use(const struct tb_layer *layer, struct tb_request *request)
{
	if (request->sk && !request->needs_promise &&
	    tb_policy_has_stdio(layer->policy, request->sk))
		return TB_EXEMPT;
	if (request->is_connection && layer->policy->check_peers &&
	    !tb_has_lost(layer, request->promise))
		return TB_EXEMPT;
	if (is_promised(layer, request) || has_rules(layer, request))
		return TB_GRANTED;
	return has_quiet_peer(layer, request->sk) ? TB_QUIET : TB_REFUSED;
}

/**
 * tb_check_new_socket() - judge making a socket
 * @family: As socket() takes it.
 * @type: Likewise, without flags.
 * @protocol: Likewise.
 *
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check_new_socket(int family, int type, int protocol)
{
	struct tb_request request;
	u32 promise = promise_for(family, protocol);

	/* A unix socket reaches nothing until it is bound or connected. */
	if (family == AF_UNIX || !tb_watched(promise))
		return 0;
	request = (struct tb_request) {
		.promise = promise,
		.operation = "socket",
		.ask = ask_use,
		.needs_promise = !rules_can_follow(family, type, protocol),
		/* glibc and PAM try netlink unasked. */
		.probe = family == AF_NETLINK,
	};
	return tb_check(&request);
}

/*
 * Storage drivers send in the context of whoever reads or writes. NFS and CIFS use sockets of their
 * own. NBD uses one that a program gave it, under PF_MEMALLOC, which user space never has.
 */
static bool is_watched(const struct sock *sk)
{
	return tb_watched(promise_for(sk->sk_family, sk->sk_protocol)) && !sk->sk_kern_sock &&
	       in_task() && !(current->flags & PF_MEMALLOC);
}

static struct tb_request request_for(struct sock *sk, const char *operation)
{
	tb_thread(current)->expected_peer = NULL;
	return (struct tb_request) {
		.promise = promise_for(sk->sk_family, sk->sk_protocol),
		.operation = operation,
		.ask = ask_use,
		.sk = sk,
		.needs_promise = !rules_can_follow(sk->sk_family, sk->sk_type, sk->sk_protocol),
		.probe = sk->sk_family == AF_NETLINK,
	};
}

/* SO_PASSCRED makes the kernel name a socket as it sends: a NUL and five digits. */
static bool has_chosen_name(struct sock *sk)
{
	/* Pairs with the release in __unix_set_addr_hash(). */
	const struct unix_address *address = smp_load_acquire(&unix_sk(sk)->addr);

	return address && (address->name->sun_path[0] ||
			   address->len != offsetof(struct sockaddr_un, sun_path) + 6);
}

/* True of a socketpair, and of a socket that has been neither bound nor connected. */
static bool is_private(struct sock *sk)
{
	const struct pid *creator = READ_ONCE(sk->sk_peer_pid);
	struct sock *peer;

	if (has_chosen_name(sk))
		return false;
	guard(spinlock)(&unix_sk(sk)->lock);
	peer = unix_sk(sk)->peer;
	/* A datagram pair forgets a peer that has closed. */
	if (!peer)
		return !READ_ONCE(unix_sk(sk)->addr) || (creator && sk->sk_type == SOCK_DGRAM);
	return creator && creator == READ_ONCE(peer->sk_peer_pid) && !has_chosen_name(peer);
}

/**
 * tb_check_socket_command() - judge an ioctl on a socket
 * @sk: The socket.
 * @about_interfaces: The command is about the network. The other commands of the families that a
 *	promise covers only describe the socket.
 *
 * Context: May sleep.
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check_socket_command(struct sock *sk, bool about_interfaces)
{
	/* Like route netlink: libc and runtimes list the interfaces unasked. */
	struct tb_request request = {
		.promise = TB_NET,
		.operation = "ioctl",
		.ask = ask_use,
		.probe = true,
	};

	if (promise_for(sk->sk_family, sk->sk_protocol) == TB_FORBIDDEN)
		return tb_check_socket(sk, "ioctl", false);
	return about_interfaces ? tb_check(&request) : 0;
}

static enum tb_answer ask_address(const struct tb_layer *layer, struct tb_request *request)
{
	enum tb_match match = TB_MATCH_NONE;
	bool granted = is_promised(layer, request);

	if (!request->address || request->needs_promise)
		return granted ? TB_GRANTED : TB_REFUSED;
	if (!granted || layer->policy->addresses.blocked)
		match = tb_match_address(layer->policy, request);
	if (match == TB_MATCH_HIDE)
		return TB_REFUSED;
	return tb_ask_baseline(layer, request, granted || match == TB_MATCH_GRANT);
}

/*
 * Connecting a datagram socket sends nothing, and libc does it unasked. getaddrinfo() sorts its
 * results by connecting to each, at the port that the program is about to use. A server that looks
 * its own name up may try the name servers, and does without them. With the promise, any port
 * may be the one, and only a BLOCK rule refuses.
 */
static enum tb_answer ask_datagram_peer(const struct tb_layer *layer, struct tb_request *request)
{
	const struct tb_addresses *rules = &layer->policy->addresses;
	/* Both families keep the port in the same place. */
	u16 port = ntohs(((const struct sockaddr_in *)request->address)->sin_port);
	enum tb_answer answer = ask_address(layer, request);

	/* Complain mode reports it, as it may be a real use that enforcing would break. */
	if (answer != TB_REFUSED || !tb_enforces(layer) || tb_has_lost(layer, TB_NET))
		return answer;
	if (tb_addresses_name_port(rules, port) ||
	    (tb_promised(layer, TB_NET) && !request->needs_promise) ||
	    (port == DNS_PORT && rules->ip_access & TB_BIND))
		return TB_QUIET;
	return TB_REFUSED;
}

/* Reads an address as the protocols will. Returns false if they will refuse it. */
static bool normalize(const struct sock *sk, const struct sockaddr *address, int length,
		      struct sockaddr_in6 *result)
{
	const struct sockaddr_in6 *v6 = (const void *)address;
	struct sockaddr_in *v4 = (void *)result;

	if (length < (int)sizeof(*v4))
		return false;
	/* IPv4 takes AF_UNSPEC for AF_INET, and IPv6 UDP takes IPv4 addresses. */
	if (address->sa_family == AF_INET ||
	    (address->sa_family == AF_UNSPEC && sk->sk_family == AF_INET)) {
		*v4 = *(const struct sockaddr_in *)address;
		v4->sin_family = AF_INET;
		return true;
	}
	if (address->sa_family != AF_INET6 || length < SIN6_LEN_RFC2133)
		return false;
	*result = (struct sockaddr_in6) { .sin6_family = AF_INET6, .sin6_port = v6->sin6_port };
	if (ipv6_addr_v4mapped(&v6->sin6_addr)) {
		v4->sin_family = AF_INET;
		v4->sin_addr.s_addr = v6->sin6_addr.s6_addr32[3];
	} else {
		result->sin6_addr = v6->sin6_addr;
	}
	return true;
}

static int check_and_ask(struct tb_request *request)
{
	int err = tb_check(request);

	return unlikely(tb_watched(TB_OBSERVED)) && !err ? tb_ask_observers(request, NULL) : err;
}

static int check_inet(struct tb_request *request, const struct sockaddr *address, int length)
{
	struct sockaddr_in6 normal;

	if (!normalize(request->sk, address, length, &normal))
		return tb_check(request);
	request->address = (const void *)&normal;
	request->address_length = sizeof(normal);
	if (request->sk->sk_type == SOCK_DGRAM && request->access == TB_CONNECT) {
		/* getaddrinfo() uses port 0 if it is given none. Nothing can be sent there. */
		request->probe = !normal.sin6_port;
		if (!strcmp(request->operation, "connect"))
			request->ask = ask_datagram_peer;
	}
	/* A socket that has a port already was asked about when it was bound. */
	if (request->access == TB_BIND && normal.sin6_port && !strcmp(request->operation, "listen"))
		return tb_check(request);
	return check_and_ask(request);
}

static bool is_blocked(const struct tb_policy *policy, const struct tb_request *request)
{
	struct tb_query query = { .path = request->path, .access = TB_CONNECT };

	if (!(policy->kinds & BIT(THREADBOX_RULE_BLOCK)))
		return false;
	if (request->path)
		return tb_paths_match(&policy->paths, &query) == TB_MATCH_HIDE;
	return tb_match_address(policy, request) == TB_MATCH_HIDE;
}

/*
 * The file comes with the mount that the server bound it through. A client in a container has
 * reached it through another, which is looked for only as a last resort, because that is slow.
 */
static enum tb_answer ask_far_file(const struct tb_layer *layer, struct tb_request *request)
{
	const struct tb_paths *paths = &layer->policy->paths;
	struct tb_query query = { .path = request->path, .access = TB_CONNECT };
	enum tb_answer answer = tb_ask_file(layer, request);

	if (answer != TB_REFUSED || tb_paths_match(paths, &query) != TB_MATCH_NONE)
		return answer;
	return tb_paths_match_mounted(paths, &query, TB_MATCH_GRANT) == TB_MATCH_GRANT ?
	       TB_GRANTED : TB_REFUSED;
}

static enum tb_answer ask_far_end(const struct tb_layer *layer, struct tb_request *request)
{
	if (tb_policy_has_stdio(layer->policy, request->sk))
		return TB_EXEMPT;
	if (!layer->policy->check_peers)
		return is_blocked(layer->policy, request) ? TB_REFUSED : TB_EXEMPT;
	return request->path ? ask_far_file(layer, request) : ask_address(layer, request);
}

/* Judges the far end of a connection that this side opened, and sets @use->is_connection. */
static noinline int check_connection(struct tb_request *use)
{
	struct tb_request request = *use;
	struct sockaddr_in6 normal;
	struct tb_far_end end;
	int err;

	use->is_connection = test_bit(TB_SOCK_ACCEPTED, &use->sk->sk_socket->flags);
	if (use->is_connection || !tb_find_far_end(use->sk, &end))
		return 0;
	use->is_connection = true;
	request.access = TB_CONNECT;
	request.ask = ask_far_end;
	request.path = end.path.dentry ? &end.path : NULL;
	request.address = (const void *)&end.address;
	request.address_length = end.length;
	if (sk_is_inet(use->sk) && normalize(use->sk, request.address, end.length, &normal)) {
		request.address = (const void *)&normal;
		request.address_length = sizeof(normal);
	}
	err = tb_check(&request);
	if (request.path)
		path_put(&end.path);
	return err;
}

/**
 * tb_check_far_end() - judge a use that names an address, but may go to the socket's peer all the
 * same
 * @sk: The socket.
 * @operation: Its name in the log.
 *
 * Context: May sleep.
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check_far_end(struct sock *sk, const char *operation)
{
	struct tb_request request;

	if (!tb_watched(TB_PEERS) || !is_watched(sk))
		return 0;
	request = request_for(sk, operation);
	return check_connection(&request);
}

/**
 * tb_check_socket() - judge a use of a socket as it stands
 * @sk: The socket.
 * @operation: Its name in the log.
 * @reroutes: Packets may afterwards go by way of another host.
 *
 * Context: May sleep.
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check_socket(struct sock *sk, const char *operation, bool reroutes)
{
	struct tb_request request;

	if (!is_watched(sk))
		return 0;
	request = request_for(sk, operation);
	if (sk->sk_family == AF_UNIX && is_private(sk))
		return 0;
	request.needs_promise |= reroutes && sk->sk_family != AF_UNIX;
	if (tb_watched(TB_PEERS) && !request.needs_promise) {
		int err = check_connection(&request);

		if (err)
			return err;
	}
	return tb_check(&request);
}

static enum tb_answer ask_socket_path(const struct tb_layer *layer, struct tb_request *request)
{
	bool promised = tb_promised(layer, TB_UNIX);

	if (tb_is_observed(layer) ||
	    (tb_enforces(layer) && (!promised || layer->policy->paths.guard_count)))
		request->verify_peer = true;
	if (request->path)
		return tb_ask_file(layer, request);
	/* A bind is judged when it makes the file, and a connect that found none will fail. */
	if (!promised && has_rules(layer, request))
		return TB_EXEMPT;
	return tb_ask_baseline(layer, request, promised);
}

static int check_unix(struct tb_request *request, const struct sockaddr_un *address, int length)
{
	int size = min_t(int, length - offsetof(struct sockaddr_un, sun_path), UNIX_PATH_MAX);
	char name[UNIX_PATH_MAX + 1] = {};
	struct path path = {};
	int err;

	if (size < 0 || address->sun_family != AF_UNIX)
		return tb_check(request);
	request->address = (const void *)address;
	request->address_length = length;
	if (!size || !address->sun_path[0])
		return check_and_ask(request);

	request->ask = ask_socket_path;
	if (request->access == TB_BIND)
		return check_and_ask(request);
	memcpy(name, address->sun_path, size);
	if (!kern_path(name, LOOKUP_FOLLOW, &path))
		request->path = &path;
	err = check_and_ask(request);
	if (request->verify_peer)
		tb_thread(current)->expected_peer =
			request->path ? d_backing_inode(path.dentry) : ERR_PTR(-ENOENT);
	if (request->path)
		path_put(&path);
	return err;
}

/**
 * tb_check_address() - judge turning a socket somewhere new
 * @sk: The socket.
 * @operation: Its name in the log.
 * @access: TB_CONNECT or TB_BIND.
 * @address: The kernel's copy of what user space gave, which has not been checked.
 * @length: The size of @address.
 *
 * Context: May sleep.
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check_address(struct sock *sk, const char *operation, u32 access,
		     const struct sockaddr *address, int length)
{
	struct tb_request request;

	if (!is_watched(sk))
		return 0;
	request = request_for(sk, operation);
	if (request.promise == TB_FORBIDDEN || sk->sk_family == AF_NETLINK)
		return tb_check(&request);
	request.access = access;
	request.ask = ask_address;
	if (sk->sk_family == AF_UNIX)
		return check_unix(&request, (const void *)address, length);
	return check_inet(&request, address, length);
}

/**
 * tb_check_peer() - check that a unix socket has reached the file that was judged
 * @sk: The socket.
 * @peer: What it has reached.
 *
 * The kernel looks a socket's path up again after it was judged, and asks about what it found only
 * under a spinlock, where no walk is possible.
 *
 * Return: 0, or -ECONNREFUSED.
 */
int tb_check_peer(const struct sock *sk, const struct sock *peer)
{
	const struct inode *expected = tb_thread(current)->expected_peer;
	const struct dentry *found;

	if (!expected || !is_watched(sk))
		return 0;
	found = unix_sk(peer)->path.dentry;
	return found && d_backing_inode(found) == expected ? 0 : -ECONNREFUSED;
}
