// SPDX-License-Identifier: MIT
/* The system calls of @isolate. */

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "isolate.h"

#define TWO_FDS (2 * sizeof(int))
#define IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define LOAD(field, offset) \
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + (offset))
#define LOAD_LOW(argument) LOAD(args[argument], IS_BIG_ENDIAN ? 4 : 0)
#define LOAD_HIGH(argument) LOAD(args[argument], IS_BIG_ENDIAN ? 0 : 4)
#define IF_EQUAL(value, then, otherwise) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, then, otherwise)
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

int isolate_pair(int ends[2])
{
	return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
}

int isolate_send(int channel, int first, int second)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(TWO_FDS)] = { 0 };
	struct iovec data = { "", 1 };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };
	const int fds[] = { first, second };

	if (first >= 0) {
		struct cmsghdr *item = (struct cmsghdr *)control;

		message.msg_control = control;
		message.msg_controllen = sizeof(control);
		item->cmsg_len = CMSG_LEN(TWO_FDS);
		item->cmsg_level = SOL_SOCKET;
		item->cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(item), fds, TWO_FDS);
	}
	return sendmsg(channel, &message, MSG_NOSIGNAL);
}

int isolate_receive(int channel, int fds[2])
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(TWO_FDS)] = { 0 };
	const struct cmsghdr *item = (struct cmsghdr *)control;
	char byte;
	struct iovec data = { &byte, 1 };
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	int result = recvmsg(channel, &message, MSG_CMSG_CLOEXEC);

	if (result <= 0)
		return result;
	memcpy(fds, CMSG_DATA(item), TWO_FDS);
	if (item->cmsg_len == CMSG_LEN(TWO_FDS))
		return 1;
	if (item->cmsg_len == CMSG_LEN(sizeof(int)))
		close(fds[0]);
	errno = EMFILE;
	return -1;
}

static int close_and_return(int fd, int result)
{
	int error = errno;

	close(fd);
	errno = error;
	return result;
}

int isolate_sealed_file(size_t size)
{
	int fd = memfd_create("threadbox", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd >= 0 && (ftruncate(fd, size) < 0 ||
			fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0))
		return close_and_return(fd, -1);
	return fd;
}

int isolate_pidfd(int pid)
{
	return syscall(SYS_pidfd_open, pid, 0);
}

void isolate_flush_streams(void)
{
	fflush(NULL);
}

int isolate_unshare_memory(uintptr_t start, size_t size, bool copies)
{
	int fd = isolate_sealed_file(size), access = PROT_READ | PROT_WRITE;
	void *place = (void *)start;

	if (fd < 0)
		return -1;
	/* Where memcpy() would crash, as beyond the end of a file, write() only fails. */
	if (!copies || write(fd, place, size) < 0)
		access = PROT_NONE;
	place = mmap(place, size, access, MAP_PRIVATE | MAP_FIXED, fd, 0);
	return close_and_return(fd, place == MAP_FAILED ? -1 : 0);
}

static int add_filter(struct sock_filter *steps, size_t size)
{
	const struct sock_fprog program = { size / sizeof(*steps), steps };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0)
		return -1;
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
}

int isolate_bind_descendants(void)
{
	struct sock_filter steps[] = {
		LOAD(nr, 0), IF_EQUAL(SYS_prctl, 0, 5),
		LOAD_LOW(0), IF_EQUAL(PR_SET_PDEATHSIG, 0, 3),
		LOAD_LOW(1), IF_EQUAL(SIGKILL, 1, 0),
		REFUSE, ALLOW,
	};

	return add_filter(steps, sizeof(steps));
}

void isolate_die_with_parent(int parent)
{
	struct pollfd ended = { .fd = parent, .events = POLLIN };

	if (prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL) < 0 || poll(&ended, 1, 0))
		_exit(1);
}

static int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? -1 : close_and_return(fd, write(fd, text, strlen(text)) < 0 ? -1 : 0);
}

static int map_to_itself(const char *path, unsigned int id)
{
	char line[32];

	snprintf(line, sizeof(line), "%u %u 1", id, id);
	return write_file(path, line);
}

int isolate_unshare(void)
{
	unsigned int user = geteuid(), group = getegid();

	if (unshare(CLONE_NEWPID | CLONE_NEWNS) == 0)
		return 0;
	/* After a setuid(), the process's files in /proc belong to root. */
	prctl(PR_SET_DUMPABLE, 1UL);
	if (unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS) < 0 ||
	    write_file("/proc/self/setgroups", "deny") < 0 ||
	    map_to_itself("/proc/self/uid_map", user) < 0 ||
	    map_to_itself("/proc/self/gid_map", group) < 0)
		return -1;
	return 1;
}

int isolate_mount_proc(bool drops_capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	const struct __user_cap_data_struct none[2] = { 0 };

	if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
	    mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
		return -1;
	return drops_capabilities ? syscall(SYS_capset, &header, none) : 0;
}

void isolate_prepare_fork(struct threadbox_policy *policy, bool has_supervisor)
{
	tb_prepare_fork(policy, has_supervisor);
}

int isolate_open_run(struct threadbox_policy *policy)
{
	return tb_open_run(policy, 0);
}

int isolate_start_run(const struct threadbox_policy *policy, int events)
{
	/* The supervisor has to read this process's memory, even after a setuid(). */
	prctl(PR_SET_DUMPABLE, 1UL);
	return tb_start_run(policy, events, 0);
}

int isolate_watch_run(const struct threadbox_policy *policy, int events)
{
	return tb_watch_run(policy, events);
}

int isolate_spend_key(void)
{
	uint64_t key = tb_run_key();
	struct sock_filter steps[] = {
		LOAD(nr, 0), IF_EQUAL(SYS_execve, 1, 0), IF_EQUAL(SYS_sendmsg, 0, 5),
		LOAD_LOW(3), IF_EQUAL((uint32_t)key, 0, 3),
		LOAD_HIGH(3), IF_EQUAL(key >> 32, 0, 1),
		REFUSE, ALLOW,
	};

	return add_filter(steps, sizeof(steps));
}
