// SPDX-License-Identifier: MIT
/* Reaching a caller's memory and descriptors, and answering it. */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "supervisor/call.h"

/* No architecture has smaller pages, and every pipe holds this much. */
#define PIECE 4096
/* From Linux 5.14, one ioctl() adds a descriptor and answers with its number. */
#define ADD_AND_ANSWER (1U << 1)
/* The kernel turns this into a restart or EINTR, as the signal's handler asks. */
#define ERESTARTSYS 512

bool tb_is_waiting(const struct tb_call *call)
{
	return ioctl(call->sandbox->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

bool tb_is_own_thread(pid_t thread)
{
	return syscall(SYS_tgkill, getpid(), thread, 0) == 0;
}

/* A ceiling forbids process_vm_readv(). Unlike memcpy(), a pipe survives a bad address. */
static int copy_through_pipe(char *to, const char *from, size_t size)
{
	int ends[2], result = 0;

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return -errno;
	for (size_t done = 0; result == 0 && done < size; done += PIECE) {
		ssize_t piece = size - done < PIECE ? size - done : PIECE;

		if (write(ends[1], from + done, piece) != piece ||
		    read(ends[0], to + done, piece) != piece)
			result = -EFAULT;
	}
	close(ends[0]);
	close(ends[1]);
	return result;
}

static int transfer(const struct tb_call *call, void *own, uint64_t address, size_t size, bool out)
{
	const struct iovec local = { own, size }, remote = { (void *)(uintptr_t)address, size };
	ssize_t moved;

	if (!size)
		return 0;
	if (tb_supervisor_is_confined) {
		if (!tb_is_own_thread(call->thread))
			return -EPERM;
		return out ? copy_through_pipe(remote.iov_base, own, size) :
			     copy_through_pipe(own, remote.iov_base, size);
	}
	moved = (out ? process_vm_writev : process_vm_readv)(call->thread, &local, 1, &remote, 1,
							     0);
	return moved < 0 ? -errno : (size_t)moved < size ? -EFAULT : 0;
}

int tb_copy_in(const struct tb_call *call, void *copy, uint64_t address, size_t size)
{
	return transfer(call, copy, address, size, false);
}

/* Once the caller has gone, its number may be another thread's. */
int tb_copy_out(const struct tb_call *call, uint64_t address, const void *data, size_t size)
{
	return tb_is_waiting(call) ? transfer(call, (void *)data, address, size, true) : -ESRCH;
}

/* It reads a page at a time, since the string may end just before one that is not mapped. */
int tb_copy_string(const struct tb_call *call, char *copy, uint64_t address, size_t size)
{
	for (size_t done = 0, piece; done < size; done += piece) {
		int result;

		piece = PIECE - (address + done) % PIECE;
		if (piece > size - done)
			piece = size - done;
		result = tb_copy_in(call, copy + done, address + done, piece);
		if (result < 0 || memchr(copy + done, '\0', piece))
			return result;
	}
	return -ENAMETOOLONG;
}

const char *tb_callers_descriptor(const struct tb_call *call, int fd, char path[TB_PROC_PATH_SIZE])
{
	if (fd == AT_FDCWD)
		snprintf(path, TB_PROC_PATH_SIZE, "/proc/%d/cwd", call->thread);
	else
		snprintf(path, TB_PROC_PATH_SIZE, "/proc/%d/fd/%d", call->thread, fd);
	return path;
}

const char *tb_own_descriptor(int fd, char path[TB_PROC_PATH_SIZE])
{
	snprintf(path, TB_PROC_PATH_SIZE, "/proc/thread-self/fd/%d", fd);
	return path;
}

/* Docker's usual profile refuses pidfd_getfd(), and the kernel itself would say EBADF here. */
bool tb_can_take_descriptors(struct tb_call *call)
{
	return tb_is_own_thread(call->thread) ||
	       (!tb_supervisor_is_confined && syscall(SYS_pidfd_getfd, -1, -1, 0) < 0 &&
		errno == EBADF);
}

int tb_take_descriptor(struct tb_call *call, int fd)
{
	int process, copy;

	if (tb_is_own_thread(call->thread)) {
		copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		return copy < 0 ? -errno : copy;
	}
	if (!tb_can_take_descriptors(call))
		return -ENOSYS;
	/* Only a process's first thread can be opened, and most callers are that one. */
	process = syscall(SYS_pidfd_open, call->thread, 0);
	if (process < 0 && tb_status_of(call))
		process = syscall(SYS_pidfd_open, call->status.process, 0);
	if (process < 0)
		return -errno;
	copy = syscall(SYS_pidfd_getfd, process, fd, 0);
	if (copy < 0)
		copy = -errno;
	close(process);
	return copy;
}

static int add_descriptor(const struct tb_call *call, int fd, bool closes_on_exec, uint32_t flags)
{
	struct seccomp_notif_addfd addition = {
		.id = call->id,
		.flags = flags,
		.srcfd = fd,
		.newfd_flags = closes_on_exec ? O_CLOEXEC : 0,
	};
	int added = ioctl(call->sandbox->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);

	return added < 0 ? -errno : added;
}

int tb_give_descriptor(const struct tb_call *call, int fd, bool closes_on_exec)
{
	return add_descriptor(call, fd, closes_on_exec, 0);
}

long tb_answer_with_descriptor(const struct tb_call *call, int fd, bool closes_on_exec, int *number)
{
	int added = add_descriptor(call, fd, closes_on_exec, ADD_AND_ANSWER);
	bool has_answered = added >= 0;

	if (added == -EINVAL)
		added = tb_give_descriptor(call, fd, closes_on_exec);
	if (number)
		*number = added < 0 ? -1 : added;
	return has_answered ? TB_ANSWERED_ALREADY : added;
}

void tb_answer(const struct tb_call *call, long result)
{
	struct seccomp_notif_resp response = { .id = call->id };

	if (result == TB_ANSWERED_ALREADY)
		return;
	if (result == TB_CONTINUE)
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else if (result < 0)
		response.error = result;
	else
		response.val = result;
	while (ioctl(call->sandbox->listener, SECCOMP_IOCTL_NOTIF_SEND, &response) < 0 &&
	       errno == EINTR)
		;
}

/*
 * Only a fatal signal wakes a caller that waits for the supervisor, so others are looked for here.
 * The kernel gives a process's signal to its first thread, unless that one blocks it.
 */
int tb_interruption(struct tb_call *call)
{
	struct tb_status now;

	if (!tb_is_waiting(call) || tb_supervisor_is_leaving)
		return -EINTR;
	if (tb_read_status(call->thread, &now) < 0)
		return 0;
	if (now.pending & ~now.blocked)
		return -ERESTARTSYS;
	if (!(now.shared_pending & ~now.blocked) || now.process != call->thread)
		return 0;
	return now.threads == 1 ? -ERESTARTSYS : -EINTR;
}
