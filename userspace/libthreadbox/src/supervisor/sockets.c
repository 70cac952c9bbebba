// SPDX-License-Identifier: MIT
/* Making, binding and connecting sockets. */

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/text.h"
#include "supervisor/sockets.h"

#define NET THREADBOX_PROMISE_NET
#define UNIX THREADBOX_PROMISE_UNIX
#define SOCKET_TYPE 0xf
#define PROTOCOL_MPTCP 262
/* The kernel takes an IPv6 address without its last field. */
#define SHORTEST_IPV6 offsetof(struct sockaddr_in6, sin6_scope_id)
#define PATH_OFFSET offsetof(struct sockaddr_un, sun_path)

static bool is_inet(int family)
{
	return family == AF_INET || family == AF_INET6;
}

/* Protocols other than these have ways to an address that no rule would see. */
static bool rules_can_follow(const struct tb_socket *socket)
{
	int protocol = socket->protocol;

	if (!is_inet(socket->family))
		return true;
	if (socket->type == SOCK_STREAM)
		return !protocol || protocol == IPPROTO_TCP || protocol == PROTOCOL_MPTCP;
	return socket->type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP);
}

static struct tb_request request_for(const struct tb_socket *socket, const char *operation)
{
	bool is_netlink = socket->family == AF_NETLINK;
	bool is_net = is_inet(socket->family) || (is_netlink && socket->protocol == NETLINK_ROUTE);

	return (struct tb_request) {
		.promise = socket->family == AF_UNIX ? UNIX : is_net ? NET : TB_FORBIDDEN,
		.operation = operation,
		.ask = tb_ask_socket,
		.needs_promise = !rules_can_follow(socket),
		.is_probe = is_netlink,
	};
}

static int judge_use(struct tb_call *call, const struct tb_socket *socket, const char *operation)
{
	struct tb_request request = request_for(socket, operation);

	return tb_judge(call, &request);
}

static void set_host(struct threadbox_address_rule *address, int family, const void *host)
{
	address->family = family;
	address->length = family == AF_INET ? 32 : 128;
	memcpy(address->ip, host, address->length / 8);
}

bool tb_read_address(int family, const struct tb_destination *destination,
		     struct threadbox_address_rule *address)
{
	const struct sockaddr_in6 *six = (const void *)&destination->address;
	const struct sockaddr_in *four = (const void *)&destination->address;
	const struct sockaddr_un *local = (const void *)&destination->address;
	size_t length = destination->length;

	*address = (struct threadbox_address_rule) { .family = AF_UNIX };
	if (family == AF_UNIX) {
		if (length < PATH_OFFSET || length > sizeof(*local) || local->sun_family != AF_UNIX)
			return false;
		length -= PATH_OFFSET;
		address->length = *local->sun_path ? strnlen(local->sun_path, length) : length;
		memcpy(address->address, local->sun_path, address->length);
		return true;
	}
	if (!is_inet(family) || length < sizeof(*four))
		return false;
	address->port = ntohs(four->sin_port);
	/* IPv4 takes AF_UNSPEC for AF_INET, and IPv6 UDP takes IPv4 addresses. */
	if (four->sin_family == AF_INET || (four->sin_family == AF_UNSPEC && family == AF_INET))
		set_host(address, AF_INET, &four->sin_addr);
	else if (six->sin6_family != AF_INET6 || length < SHORTEST_IPV6)
		return false;
	else if (IN6_IS_ADDR_V4MAPPED(&six->sin6_addr))
		set_host(address, AF_INET, &six->sin6_addr.s6_addr[12]);
	else
		set_host(address, AF_INET6, &six->sin6_addr);
	return true;
}

int tb_copy_destination(const struct tb_call *call, uint64_t address, uint32_t length,
			struct tb_destination *destination)
{
	memset(&destination->address, 0, sizeof(destination->address));
	destination->length = length;
	destination->place.object = destination->place.parent = -1;
	if (length > sizeof(destination->address))
		return -EINVAL;
	return tb_copy_in(call, &destination->address, address, length);
}

static bool performs(const struct tb_call *call)
{
	return call->sandbox->duties & TB_DUTY_SOCKETS;
}

static bool set_path(struct tb_destination *destination, const char *path)
{
	struct sockaddr_un *local = (void *)&destination->address;

	if (strlen(path) >= sizeof(local->sun_path))
		return false;
	strcpy(local->sun_path, path);
	destination->length = PATH_OFFSET + strlen(path) + 1;
	return true;
}

/* Through /proc/self, the supervisor's own bind() would arrive in another directory. */
static bool leads_to_parent(char *path, const struct tb_place *place)
{
	struct stat found, wanted;

	strrchr(path, '/')[1] = '\0';
	return stat(path, &found) == 0 && fstat(place->parent, &wanted) == 0 &&
	       found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino;
}

/* A new socket keeps its path as its name. An existing one is reached by descriptor. */
static int find_socket_file(struct tb_call *call, const struct threadbox_address_rule *address,
			    bool binds, struct tb_destination *destination)
{
	struct tb_place *place = &destination->place;
	char link[TB_PROC_PATH_SIZE];
	struct tb_route route;
	int result;

	tb_copy(route.path, (const char *)address->address, address->length);
	result = tb_start_route(call, AT_FDCWD, &route);
	if (result == 0 && performs(call))
		result = tb_act_as_caller(call);
	result = result ?: tb_find_place(&route, binds ? TB_ENTRY : TB_FOLLOW, place);
	if (result == 0 && !binds)
		set_path(destination, tb_own_descriptor(place->object, link));
	else if (result == 0 && *route.path == '/' && !leads_to_parent(route.path, place) &&
		 !set_path(destination, place->path))
		result = -ENAMETOOLONG;
	tb_end_route(&route);
	return result;
}

int tb_judge_destination(struct tb_call *call, const struct tb_socket *socket,
			 const char *operation, struct tb_destination *destination)
{
	struct tb_request request = request_for(socket, operation);
	bool binds = !strcmp(operation, "bind") || !strcmp(operation, "listen");
	struct threadbox_address_rule address;
	int lookup = 0, result;

	if (!tb_read_address(socket->family, destination, &address))
		return tb_judge(call, &request);
	request.address = &address;
	request.access = binds ? THREADBOX_ACCESS_BIND : THREADBOX_ACCESS_CONNECT;
	request.ask = tb_ask_address;
	if (address.family == AF_UNIX && address.address[0]) {
		lookup = find_socket_file(call, &address, binds, destination);
		request.place = lookup < 0 ? NULL : &destination->place;
	} else if (address.family != AF_UNIX && socket->type == SOCK_DGRAM && !binds) {
		/* getaddrinfo() uses port 0 if it is given none. Nothing can be sent there. */
		request.is_probe = !address.port;
		if (!strcmp(operation, "connect"))
			request.ask = tb_ask_datagram_peer;
	}
	if (!performs(call))
		lookup = 0;
	result = tb_judge(call, &request);
	return result < 0 ? result : lookup;
}

int tb_judge_routing(struct tb_call *call, int level, int name)
{
	struct tb_request request = {
		.promise = NET,
		.operation = "source_route",
		.ask = tb_ask_socket,
		.needs_promise = true,
	};
	bool routes = level == SOL_IP ? name == IP_OPTIONS || name == IP_RETOPTS :
		      level == SOL_IPV6 && (name == IPV6_RTHDR || name == IPV6_2292RTHDR ||
					    name == IPV6_2292PKTOPTIONS);

	return routes ? tb_judge(call, &request) : 0;
}

bool tb_blocks(const struct tb_socket *socket)
{
	return !(fcntl(socket->fd, F_GETFL) & O_NONBLOCK);
}

static struct timeval send_timeout(const struct tb_socket *socket)
{
	struct timeval timeout = { 0 };

	getsockopt(socket->fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, &(socklen_t) { sizeof(timeout) });
	return timeout;
}

long tb_ticks_to_wait(const struct tb_socket *socket)
{
	struct timeval timeout = send_timeout(socket);
	long milliseconds = timeout.tv_sec * 1000 + timeout.tv_usec / 1000;

	return timeout.tv_sec || timeout.tv_usec ? milliseconds / TB_TICK_MILLISECONDS + 1
						 : LONG_MAX;
}

/* A short timeout cuts the wait into ticks. A further connect() goes on with the same attempt. */
static int connect_slowly(struct tb_call *call, const struct tb_socket *socket,
			  const struct tb_destination *destination)
{
	const struct timeval tick = { .tv_usec = TB_TICK_MILLISECONDS * 1000 };
	const struct timeval timeout = send_timeout(socket);
	int unfinished = socket->family == AF_UNIX ? EAGAIN : EINPROGRESS, result;
	long ticks = tb_ticks_to_wait(socket);

	setsockopt(socket->fd, SOL_SOCKET, SO_SNDTIMEO, &tick, sizeof(tick));
	do {
		result = connect(socket->fd, (const void *)&destination->address,
				 destination->length);
		result = result < 0 ? -errno : 0;
		if (result != -unfinished && result != -EALREADY && result != -EINTR)
			break;
		result = --ticks ? tb_interruption(call) : -unfinished;
	} while (result == 0);
	setsockopt(socket->fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	return result;
}

static int connect_for_caller(struct tb_call *call, const struct tb_socket *socket,
			      const struct tb_destination *destination)
{
	int result;

	if (call->may_block)
		result = connect_slowly(call, socket, destination);
	else if (connect(socket->fd, (const void *)&destination->address, destination->length) < 0)
		result = -errno;
	else
		result = 0;
	if (socket->type != SOCK_DGRAM && (result == 0 || result == -EINPROGRESS))
		tb_end_loan(socket->fd);
	return result;
}

/*
 * bind() has no form that takes a directory's descriptor. So this thread, which ends with the call,
 * gives up the right to make a socket anywhere but in the directory that was judged.
 */
static int confine_to_directory(int parent)
{
	const struct landlock_path_beneath_attr rule = { LANDLOCK_ACCESS_FS_MAKE_SOCK, parent };
	const uint64_t handled = LANDLOCK_ACCESS_FS_MAKE_SOCK;
	int ruleset = syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0),
	    result = 0;

	if (ruleset < 0)
		return -errno;
	if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0 ||
	    syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
		result = -errno;
	close(ruleset);
	return result;
}

/* A container may refuse this thread a directory and umask of its own. */
static int stand_in_for_caller(const struct tb_call *call, const struct tb_socket *socket,
			       struct tb_destination *destination)
{
	bool is_absolute = *((struct sockaddr_un *)&destination->address)->sun_path == '/';
	char path[TB_PROC_PATH_SIZE];

	if (unshare(CLONE_FS) == 0) {
		umask(call->status.umask);
		if (is_absolute || chdir(tb_callers_descriptor(call, AT_FDCWD, path)) == 0)
			return 0;
		return -errno;
	}
	fchmod(socket->fd, ACCESSPERMS & ~call->status.umask);
	return is_absolute || set_path(destination, destination->place.path) ? 0 : -ENAMETOOLONG;
}

static int bind_for_caller(const struct tb_call *call, const struct tb_socket *socket,
			   struct tb_destination *destination)
{
	const struct sockaddr *address = (const void *)&destination->address;
	int parent = destination->place.parent, result = 0;

	if (parent >= 0)
		result = stand_in_for_caller(call, socket, destination)
				 ?: confine_to_directory(parent);
	if (result < 0 || bind(socket->fd, address, destination->length) == 0)
		return result;
	if (errno != EADDRINUSE)
		return -errno;
	tb_end_stale_loans();
	return bind(socket->fd, address, destination->length) < 0 ? -errno : 0;
}

/* Binding to a path needs a thread that can be given up afterwards. */
static bool needs_own_thread(const struct tb_socket *socket, bool binds)
{
	if (binds)
		return socket->family == AF_UNIX;
	return socket->type != SOCK_DGRAM && socket->type != SOCK_RAW && tb_blocks(socket);
}

static long bind_or_connect(struct tb_call *call, const struct tb_socket *socket)
{
	bool binds = call->number == SYS_bind;
	struct tb_destination destination;
	int result;

	if (performs(call) && !call->may_block && needs_own_thread(socket, binds))
		return TB_SLOW;
	result = tb_copy_destination(call, call->arguments[1], call->arguments[2], &destination);
	if (result < 0)
		return performs(call) ? result
				      : judge_use(call, socket, binds ? "bind" : "connect");
	if (!binds && destination.address.ss_family == AF_UNSPEC)
		result = judge_use(call, socket, "disconnect");
	else
		result = tb_judge_destination(call, socket, binds ? "bind" : "connect",
					      &destination);
	/* The kernel asks for no rights of the thread that makes an IP connection. */
	if (result == 0 && performs(call))
		result = !binds && is_inet(socket->family) ? (tb_is_waiting(call) ? 0 : -EINTR) :
							     tb_act_as_caller(call);
	if (result == 0 && performs(call))
		result = (binds ? bind_for_caller(call, socket, &destination) :
				  connect_for_caller(call, socket, &destination));
	tb_leave_place(&destination.place);
	return result;
}

/* listen() binds a socket that is not bound yet, so it is judged as a bind. */
static long listen_on(struct tb_call *call, const struct tb_socket *socket)
{
	struct tb_destination local = { .length = sizeof(local.address) };
	int result;

	if (is_inet(socket->family) &&
	    getsockname(socket->fd, (void *)&local.address, &local.length) == 0)
		result = tb_judge_destination(call, socket, "listen", &local);
	else
		result = judge_use(call, socket, "listen");
	if (result < 0 || !performs(call))
		return result;
	result = tb_act_as_caller(call) ?: listen(socket->fd, call->arguments[1]) < 0 ? -errno : 0;
	if (result == 0)
		tb_end_loan(socket->fd);
	return result;
}

static int option_of(int fd, int name)
{
	int value = -1;

	getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t) { sizeof(value) });
	return value;
}

/* Without a copy of the socket, the name of its protocol still tells what it is. */
static void describe_by_name(const struct tb_call *call, struct tb_socket *socket)
{
	char path[TB_PROC_PATH_SIZE], name[32] = "";

	getxattr(tb_callers_descriptor(call, call->arguments[0], path), "system.sockprotoname",
		 name, sizeof(name) - 1);
	socket->family = strstr(name, "UNIX") ? AF_UNIX : strstr(name, "NETLINK") ? AF_NETLINK :
			 strstr(name, "v6")   ? AF_INET6 : AF_INET;
	socket->type = strstr(name, "TCP") || strstr(name, "STREAM") ? SOCK_STREAM : SOCK_DGRAM;
	socket->protocol = 0;
}

static void take_socket(struct tb_call *call, struct tb_socket *socket)
{
	char path[TB_PROC_PATH_SIZE];
	struct stat status;

	/* Closing a copy of any other file would drop this process's locks on it. */
	if (stat(tb_callers_descriptor(call, call->arguments[0], path), &status) < 0)
		socket->fd = errno == ENOENT ? -EBADF : -EPERM;
	else if (!S_ISSOCK(status.st_mode))
		socket->fd = -ENOTSOCK;
	else if ((socket->fd = tb_take_descriptor(call, call->arguments[0])) == -ENOSYS)
		socket->fd = tb_find_lent(call, call->arguments[0]);
	if (socket->fd < 0) {
		describe_by_name(call, socket);
		return;
	}
	socket->family = option_of(socket->fd, SO_DOMAIN);
	socket->type = option_of(socket->fd, SO_TYPE);
	socket->protocol = option_of(socket->fd, SO_PROTOCOL);
}

/*
 * A stream ignores the address of a message, and a process with one thread cannot put another
 * socket in its place meanwhile. So this call can continue whatever is in the caller's memory.
 */
static long do_without_socket(struct tb_call *call, const struct tb_socket *socket)
{
	uint64_t flags = call->arguments[call->number == SYS_sendmsg ? 2 : 3];
	bool sends = call->number == SYS_sendto || call->number == SYS_sendmsg ||
		     call->number == SYS_sendmmsg;
	static atomic_bool has_explained;

	if (socket->fd != -ENOSYS)
		return socket->fd;
	if (sends && socket->type == SOCK_STREAM && !(flags & MSG_FASTOPEN) && tb_status_of(call) &&
	    call->status.threads == 1)
		return TB_CONTINUE;
	if (!atomic_exchange(&has_explained, true))
		tb_log_note(call, "a socket call failed because the supervisor may not use "
			    "pidfd_getfd() here: allow that in the container's seccomp profile");
	return -EPERM;
}

static long use_socket(struct tb_call *call, const struct tb_socket *socket)
{
	switch (call->number) {
	case SYS_bind:
	case SYS_connect:
		return bind_or_connect(call, socket);
	case SYS_listen:
		return listen_on(call, socket);
	default:
		return tb_send(call, socket);
	}
}

static long handle_use(struct tb_call *call)
{
	bool accepts = call->number == SYS_accept || call->number == SYS_accept4;
	struct tb_socket socket;
	long result;

	take_socket(call, &socket);
	if (accepts)
		result = judge_use(call, &socket, "accept");
	else if (performs(call) && socket.fd < 0)
		result = do_without_socket(call, &socket);
	else
		result = use_socket(call, &socket);
	if (socket.fd >= 0)
		close(socket.fd);
	if (performs(call) && !accepts)
		return result;
	/* The call was only watched, so an exemption in what was read cannot let it continue. */
	return tb_sandbox_bars(call->sandbox, NET | UNIX) ? result ?: -EPERM : TB_CONTINUE;
}

static long make_socket(struct tb_call *call)
{
	const struct tb_socket socket = {
		.family = call->arguments[0],
		.type = call->arguments[1] & SOCKET_TYPE,
		.protocol = call->arguments[2],
	};
	/* A unix socket reaches nothing until it is bound or connected. */
	int result = socket.family == AF_UNIX ? 0 : judge_use(call, &socket, "socket");

	if (result < 0)
		return result;
	if (performs(call) && !tb_can_take_descriptors(call) && !tb_supervisor_is_confined)
		return tb_lend_socket(call);
	return TB_CONTINUE;
}

long tb_handle_socket_call(struct tb_call *call)
{
	switch (call->number) {
	case SYS_socket:
		return make_socket(call);
	case SYS_setsockopt:
		return tb_judge_routing(call, call->arguments[1], call->arguments[2])
			       ?: TB_CONTINUE;
	case SYS_accept:
	case SYS_accept4:
	case SYS_bind:
	case SYS_connect:
	case SYS_listen:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
		return handle_use(call);
	default:
		return TB_NOT_HANDLED;
	}
}
