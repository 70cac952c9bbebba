// SPDX-License-Identifier: MIT
/* Sending for a caller. A filter cannot see whether a message names an address. */

#include <errno.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "supervisor/sockets.h"

/* A stream is sent in chunks of this size. By default the kernel takes no larger datagram. */
#define CHUNK_SIZE (256 * 1024)
#define CONTROL_SIZE 4096
#define PASSED_MAX 253

struct message {
	/* Its pointers are addresses in the caller. */
	struct msghdr header;
	struct iovec parts[UIO_MAXIOV];
	size_t size;
	struct tb_destination destination;
	/* These are the supervisor's copies of the descriptors that the message passes. */
	int passed[PASSED_MAX];
	size_t passed_count;
	_Alignas(struct cmsghdr) char control[CONTROL_SIZE];
	char chunk[CHUNK_SIZE];
};

static bool may_claim(uint32_t id, const uint32_t *ids, uint64_t capabilities, int capability)
{
	return id == ids[TB_REAL] || id == ids[TB_EFFECTIVE] || id == ids[TB_SAVED] ||
	       capabilities >> capability & 1;
}

/* The kernel would check the claim against the supervisor, and take no pid but the supervisor's. */
static int check_claim(struct tb_call *call, struct cmsghdr *item)
{
	const struct tb_credentials *held = &call->status.credentials;
	struct ucred *claim = (void *)CMSG_DATA(item);

	if (item->cmsg_len != CMSG_LEN(sizeof(*claim)))
		return -EINVAL;
	if (!tb_status_of(call) || claim->pid != call->status.process ||
	    !may_claim(claim->uid, held->uids, held->effective, CAP_SETUID) ||
	    !may_claim(claim->gid, held->gids, held->effective, CAP_SETGID))
		return -EPERM;
	claim->pid = getpid();
	return 0;
}

static int copy_descriptors(struct tb_call *call, struct cmsghdr *item, struct message *message)
{
	int *numbers = (int *)CMSG_DATA(item);

	/* These are the supervisor's too, and closing a copy would drop the process's locks. */
	if (tb_is_own_thread(call->thread))
		return 0;
	for (size_t i = 0; i < (item->cmsg_len - CMSG_LEN(0)) / sizeof(int); i++) {
		if (message->passed_count == PASSED_MAX)
			return -EINVAL;
		numbers[i] = tb_take_descriptor(call, numbers[i]);
		if (numbers[i] < 0)
			return numbers[i] == -ENOSYS ? -EPERM : numbers[i];
		message->passed[message->passed_count++] = numbers[i];
	}
	return 0;
}

/* This walks the items as the kernel does. libc's CMSG_NXTHDR() would pass over a last one. */
static int translate_control(struct tb_call *call, struct message *message)
{
	size_t size = message->header.msg_controllen;
	int result = 0;

	for (size_t offset = 0; result == 0 && offset + sizeof(struct cmsghdr) <= size;) {
		struct cmsghdr *item = (void *)(message->control + offset);

		if (item->cmsg_len < sizeof(*item) || item->cmsg_len > size - offset)
			return -EINVAL;
		if (item->cmsg_level != SOL_SOCKET)
			result = tb_judge_routing(call, item->cmsg_level, item->cmsg_type);
		else if (item->cmsg_type == SCM_RIGHTS)
			result = copy_descriptors(call, item, message);
		else if (item->cmsg_type == SCM_CREDENTIALS)
			result = check_claim(call, item);
		offset += CMSG_ALIGN(item->cmsg_len);
	}
	return result;
}

static int copy_contents(struct tb_call *call, struct message *message)
{
	const struct msghdr *header = &message->header;
	int result = 0;

	if (header->msg_iovlen > UIO_MAXIOV)
		return -EMSGSIZE;
	if (header->msg_controllen > CONTROL_SIZE)
		return -ENOBUFS;
	if (call->number != SYS_sendto)
		result = tb_copy_in(call, message->parts, (uintptr_t)header->msg_iov,
				    header->msg_iovlen * sizeof(struct iovec));
	message->size = 0;
	for (size_t i = 0; result == 0 && i < header->msg_iovlen; i++)
		if (__builtin_add_overflow(message->size, message->parts[i].iov_len,
					   &message->size))
			return -EINVAL;
	if (message->size > INT_MAX)
		message->size = INT_MAX;
	return result ?: tb_copy_in(call, message->control, (uintptr_t)header->msg_control,
				    header->msg_controllen) ?: translate_control(call, message);
}

/* Fills the chunk with @size bytes of the message, from @offset on. */
static int gather(const struct tb_call *call, struct message *message, size_t offset, size_t size)
{
	int result = 0;

	for (size_t i = 0, filled = 0; result == 0 && filled < size; i++) {
		const struct iovec *part = &message->parts[i];
		size_t skipped = offset < part->iov_len ? offset : part->iov_len;
		size_t taken = part->iov_len - skipped;

		if (taken > size - filled)
			taken = size - filled;
		result = tb_copy_in(call, message->chunk + filled,
				    (uintptr_t)part->iov_base + skipped, taken);
		offset -= skipped;
		filled += taken;
	}
	return result;
}

/* The address and the control data go with the first bytes. */
static long send_chunk(struct tb_call *call, const struct tb_socket *socket,
		       struct message *message, size_t offset, int flags)
{
	struct iovec data = { message->chunk, message->size - offset };
	struct msghdr own = { .msg_iov = &data, .msg_iovlen = 1 };
	bool is_plain = socket->family == AF_INET || socket->family == AF_INET6;
	long result;

	if (data.iov_len > CHUNK_SIZE) {
		if (socket->type != SOCK_STREAM)
			return -EMSGSIZE;
		data.iov_len = CHUNK_SIZE;
	}
	if (!offset) {
		own.msg_namelen = message->destination.length;
		own.msg_name = own.msg_namelen ? &message->destination.address : NULL;
		own.msg_controllen = message->header.msg_controllen;
		own.msg_control = own.msg_controllen ? message->control : NULL;
	}
	tb_stop_acting(call);
	result = gather(call, message, offset, data.iov_len);
	if (result == 0 && (!is_plain || own.msg_control))
		result = tb_act_as_caller(call);
	if (result < 0 || !tb_is_waiting(call))
		return result ?: -EINTR;
	result = sendmsg(socket->fd, &own, (offset ? flags & ~MSG_FASTOPEN : flags) | MSG_DONTWAIT |
					   MSG_NOSIGNAL);
	result = result < 0 ? -errno : result;
	tb_stop_acting(call);
	return result;
}

/*
 * Returns whether the wait ended before a tick had passed. A socket is writable even if the
 * destination that a datagram names is full, so there the supervisor can only pause.
 */
static bool wait_for_room(const struct tb_socket *socket, const struct message *message,
			  int *pauses)
{
	struct pollfd writable = { .fd = socket->fd, .events = POLLOUT };

	if (socket->type != SOCK_DGRAM || !message->destination.length)
		return poll(&writable, 1, TB_TICK_MILLISECONDS) > 0;
	poll(NULL, 0, 1);
	return ++*pauses % TB_TICK_MILLISECONDS;
}

static long send_all(struct tb_call *call, const struct tb_socket *socket, struct message *message,
		     int flags)
{
	long ticks = tb_ticks_to_wait(socket), result;
	size_t sent = 0;
	int pauses = 0;

	do {
		result = send_chunk(call, socket, message, sent, flags);
		if (result >= 0) {
			sent += result;
			if (sent == message->size)
				break;
		} else if (call->may_block && (result == -EAGAIN || result == -EINPROGRESS)) {
			flags &= ~MSG_FASTOPEN;
			if (wait_for_room(socket, message, &pauses))
				result = 0;
			else
				result = --ticks ? tb_interruption(call) : -EAGAIN;
		}
	} while (result >= 0);
	if (!sent && result == -EPIPE && !(flags & MSG_NOSIGNAL) && socket->type == SOCK_STREAM &&
	    tb_status_of(call) && tb_is_waiting(call))
		syscall(SYS_tgkill, call->status.process, call->thread, SIGPIPE);
	return sent ? (long)sent : result;
}

static long send_message(struct tb_call *call, const struct tb_socket *socket,
			 struct message *message, int flags)
{
	const struct msghdr *header = &message->header;
	bool performs = call->sandbox->duties & TB_DUTY_SOCKETS;
	long result = tb_copy_destination(call, (uintptr_t)header->msg_name,
					  header->msg_name ? header->msg_namelen : 0,
					  &message->destination);

	message->passed_count = 0;
	if (result == 0 && performs)
		result = copy_contents(call, message);
	if (result == 0 && message->destination.length)
		result = tb_judge_destination(call, socket, "send", &message->destination);
	/* The kernel would go on reading the supervisor's copy after the call has returned. */
	if (result == 0 && performs)
		result = (flags & MSG_ZEROCOPY) ? -ENOBUFS : send_all(call, socket, message, flags);
	tb_leave_place(&message->destination.place);
	while (message->passed_count)
		close(message->passed[--message->passed_count]);
	return result;
}

static long send_at(struct tb_call *call, const struct tb_socket *socket, struct message *message,
		    uint64_t address, int flags)
{
	return tb_copy_in(call, &message->header, address, sizeof(message->header)) ?:
	       send_message(call, socket, message, flags);
}

static long send_several(struct tb_call *call, const struct tb_socket *socket,
			 struct message *message, int flags)
{
	bool performs = call->sandbox->duties & TB_DUTY_SOCKETS;
	uint32_t count = 0;
	long result = 0;

	for (; count < (uint32_t)call->arguments[2] && count < UIO_MAXIOV; count++) {
		uint64_t address = call->arguments[1] + count * sizeof(struct mmsghdr);
		unsigned int length = result = send_at(call, socket, message, address, flags);

		if (result >= 0 && performs)
			result = tb_copy_out(call, address + offsetof(struct mmsghdr, msg_len),
					     &length, sizeof(length));
		if (result < 0)
			break;
		if (performs && length < message->size)
			return count + 1;
	}
	return count ? count : result;
}

long tb_send(struct tb_call *call, const struct tb_socket *socket)
{
	const uint64_t *arguments = call->arguments;
	int flags = arguments[call->number == SYS_sendmsg ? 2 : 3];
	struct message message;

	if (call->sandbox->duties & TB_DUTY_SOCKETS && !call->may_block &&
	    !(flags & MSG_DONTWAIT) && tb_blocks(socket))
		return TB_SLOW;
	if (call->number == SYS_sendmsg)
		return send_at(call, socket, &message, arguments[1], flags);
	if (call->number == SYS_sendmmsg)
		return send_several(call, socket, &message, flags);
	message.parts[0] = (struct iovec) { (void *)(uintptr_t)arguments[1], arguments[2] };
	message.header = (struct msghdr) {
		.msg_name = (void *)(uintptr_t)arguments[4],
		.msg_namelen = arguments[5],
		.msg_iovlen = 1,
	};
	return send_message(call, socket, &message, flags);
}
