// SPDX-License-Identifier: MIT
/* Which system calls the compat backend refuses. */

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/netlink.h>
#include <linux/sockios.h>
#include <linux/threadbox.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "common/text.h"
#include "compat/calls.h"

#define RPATH THREADBOX_PROMISE_RPATH
#define WPATH THREADBOX_PROMISE_WPATH
#define NET THREADBOX_PROMISE_NET
#define UNIX THREADBOX_PROMISE_UNIX
#define PROC THREADBOX_PROMISE_PROC
#define PORTS TB_CALLS_PORTS
#define NEVER 0
#define VIOLATION 0

/* The kernel ignores the upper half of an int, so a test for equality must too. */
#define IS(argument, value) { argument, TB_MASKED_EQ, UINT32_MAX, (uint32_t)(value) }
#define BITS(argument, mask, value) { argument, TB_MASKED_EQ, mask, value }
#define HAS(argument, bit) BITS(argument, bit, bit)
#define NOT(argument, value) { argument, TB_NE, value, 0 }
#define FROM(argument, value) { argument, TB_GE, value, 0 }
#define ALWAYS { { 0 } }

/* The kernel's generic table of calls has newer forms in place of these. */
#define OLD_CALLS " chmod chown lchown utime utimes futimesat open fork vfork "

#define SOCKET_TYPE 0xf
#define FAMILY(family) { NEVER, VIOLATION, "socket socketpair", { IS(0, family) } }
#define NAMESPACE(flag) { NEVER, VIOLATION, "clone unshare", { HAS(0, flag) } }

const struct tb_refusal tb_refusals[] = {
	/* Landlock controls access to files, but it does not check these calls. */
	{ WPATH, EPERM,
	  "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat "
	  "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr", ALWAYS },
	{ WPATH, EPERM, "fchmodat2=452", ALWAYS },
	/* These are the filesystems' ioctls that pass data in, and one that is marked as a read. */
	{ WPATH, EPERM, "ioctl", { BITS(1, 0x4000ff00, 0x40006600) } },
	{ WPATH, EPERM, "ioctl", { BITS(1, 0x4000ff00, 0x40005800) } },
	{ WPATH, EPERM, "ioctl", { BITS(1, 0x4000ff00, 0x40007600) } },
	{ WPATH, EPERM, "ioctl", { BITS(1, 0x4000ff00, 0x40009400) } },
	{ WPATH, EPERM, "ioctl", { BITS(1, 0x4000ff00, 0x40007200) } },
	{ WPATH, EPERM, "ioctl", { BITS(1, 0x4000ff00, 0x4000f500) } },
	{ WPATH, EPERM, "ioctl", { BITS(1, 0xffff, 0x6613) } },
	{ RPATH, EPERM, "inotify_add_watch fanotify_mark", ALWAYS },
	{ WPATH | TB_CALLS_LANDLOCK_TRUNCATES, EPERM, "truncate", ALWAYS },
	{ WPATH | TB_CALLS_LANDLOCK_TRUNCATES, EPERM, "open",
	  { BITS(1, O_TRUNC | O_ACCMODE, O_TRUNC) } },
	{ WPATH | TB_CALLS_LANDLOCK_TRUNCATES, EPERM, "openat",
	  { BITS(2, O_TRUNC | O_ACCMODE, O_TRUNC) } },
	/* Access mode 3 opens a file for ioctl() alone, and Landlock asks no right for it. */
	{ NEVER, EPERM, "open", { HAS(1, O_ACCMODE) } },
	{ NEVER, EPERM, "openat", { HAS(2, O_ACCMODE) } },
	/*
	 * A filter cannot read openat2()'s flags, which are in memory. Programs fall back to
	 * openat().
	 */
	{ NEVER, ENOSYS, "openat2", ALWAYS },

	{ NET | PORTS, VIOLATION, "socket", { IS(0, AF_INET) } },
	{ NET | PORTS, VIOLATION, "socket", { IS(0, AF_INET6) } },
	{ NET | PORTS, EPERM, "socket", { IS(0, AF_NETLINK) } },
	{ NEVER, EPERM, "socket", { IS(0, AF_NETLINK), NOT(2, NETLINK_ROUTE) } },
	/*
	 * A filter cannot read an address, so it cannot tell libc's attempt to reach nscd from
	 * other uses. The call therefore fails instead of being a violation.
	 */
	{ UNIX, EPERM, "socket", { IS(0, AF_UNIX) } },
	/* A datagram pair can send to any name. */
	{ UNIX, EPERM, "socketpair", { BITS(1, SOCKET_TYPE & ~1, SOCK_DGRAM) } },
	{ NET | UNIX | PORTS, VIOLATION, "connect bind listen accept accept4", ALWAYS },
	{ NET | UNIX | PORTS, VIOLATION, "sendto", { NOT(4, 0) } },
	{ UNIX, VIOLATION,
	  "msgget msgsnd msgrcv msgctl semget semop semtimedop semctl shmget shmat shmctl mq_open "
	  "mq_unlink", ALWAYS },
	/* Every family is refused except unix (1), inet (2), inet6 (10) and netlink (16). */
	FAMILY(3), FAMILY(4), FAMILY(5), FAMILY(6), FAMILY(7), FAMILY(8), FAMILY(9), FAMILY(11),
	FAMILY(12), FAMILY(13), FAMILY(14), FAMILY(15),
	{ NEVER, VIOLATION, "socket socketpair", { FROM(0, AF_NETLINK + 1) } },

	{ PROC, VIOLATION, "fork vfork execveat pidfd_send_signal", ALWAYS },
	{ PROC, VIOLATION, "execve", { NOT(3, TB_EXEC_KEY) } },
	{ PROC, VIOLATION, "clone", { BITS(0, CLONE_THREAD, 0) } },
	{ PROC, VIOLATION, "kill tgkill rt_sigqueueinfo rt_tgsigqueueinfo",
	  { NOT(0, TB_OWN_PID) } },
	/*
	 * These are not violations, because the id may be that of one of the process's own threads.
	 */
	{ PROC, EPERM,
	  "sched_setaffinity sched_setattr sched_setparam sched_setscheduler prlimit64 setpgid "
	  "migrate_pages move_pages", { NOT(0, 0) } },
	/* musl's raise(), abort() and pthread_kill() name a thread without its process. */
	{ PROC | TB_CALLS_LANDLOCK_SIGNALS, EPERM, "tkill", { NOT(0, TB_OWN_PID) } },
	{ PROC, EPERM, "setpriority", { NOT(0, PRIO_PROCESS) } },
	{ PROC, EPERM, "ioprio_set", { NOT(0, 1) } },
	{ PROC, EPERM, "setpriority ioprio_set", { NOT(1, 0) } },
	{ PROC, EPERM, "fcntl", { IS(1, F_SETOWN), NOT(2, TB_OWN_PID) } },
	{ PROC, EPERM, "fcntl", { IS(1, F_SETOWN_EX) } },
	{ PROC, EPERM, "ioctl", { IS(1, FIOSETOWN) } },
	{ PROC, EPERM, "ioctl", { IS(1, SIOCSPGRP) } },
	{ PROC, VIOLATION, "ioctl", { IS(1, TIOCSIG) } },
	{ PROC, VIOLATION, "ioctl", { IS(1, TIOCSPGRP) } },
	{ THREADBOX_PROMISE_THREADING, VIOLATION, "clone", { HAS(0, CLONE_THREAD) } },
	/*
	 * A filter cannot read clone3()'s flags, which are in memory. libc falls back to clone().
	 */
	{ NEVER, ENOSYS, "clone3", ALWAYS },

	{ THREADBOX_PROMISE_ID, VIOLATION,
	  "setuid setgid setfsuid setfsgid setgroups setreuid setregid setresuid setresgid capset",
	  ALWAYS },

	{ NEVER, VIOLATION,
	  "ptrace process_vm_readv process_vm_writev pidfd_getfd process_madvise=440 mount chroot "
	  "bpf perf_event_open syslog", ALWAYS },
	NAMESPACE(CLONE_NEWNS), NAMESPACE(CLONE_NEWCGROUP), NAMESPACE(CLONE_NEWUTS),
	NAMESPACE(CLONE_NEWIPC), NAMESPACE(CLONE_NEWUSER), NAMESPACE(CLONE_NEWPID),
	NAMESPACE(CLONE_NEWNET),
	{ NEVER, VIOLATION, "ioctl", { IS(1, TIOCSTI) } },
	{ NEVER, VIOLATION, "ioctl", { IS(1, TIOCLINUX) } },
	{ NEVER, VIOLATION, "renameat2", { HAS(4, RENAME_WHITEOUT) } },
	{ NEVER, EPERM,
	  "io_uring_setup io_uring_enter io_uring_register userfaultfd add_key request_key keyctl "
	  "setns open_by_handle_at", ALWAYS },
};

const size_t tb_refusal_count = TB_COUNT(tb_refusals);

/* Landlock's port rules cover only TCP, and do not check a connection made by TCP Fast Open. */
const struct tb_refusal tb_port_refusals[] = {
	{ NEVER, EPERM, "socket", { IS(0, AF_INET), HAS(1, 2) } },
	{ NEVER, EPERM, "socket", { IS(0, AF_INET6), HAS(1, 2) } },
	{ NEVER, EPERM, "socket", { IS(0, AF_INET), HAS(1, 4) } },
	{ NEVER, EPERM, "socket", { IS(0, AF_INET6), HAS(1, 4) } },
	{ NEVER, EPERM, "socket", { IS(0, AF_INET), FROM(2, IPPROTO_TCP + 1) } },
	{ NEVER, EPERM, "socket", { IS(0, AF_INET6), FROM(2, IPPROTO_TCP + 1) } },
	{ NEVER, EPERM, "sendto sendmmsg", { HAS(3, MSG_FASTOPEN) } },
	{ NEVER, EPERM, "sendmsg", { HAS(2, MSG_FASTOPEN) } },
	/* listen() binds an unbound socket to a port without a check by Landlock. */
	{ NEVER, EPERM, "listen", ALWAYS },
};

const size_t tb_port_refusal_count = TB_COUNT(tb_port_refusals);

/*
 * The tables above were checked against these architectures alone. Others reach sockets and IPC
 * through socketcall() and ipc(), order clone()'s arguments differently, or encode ioctls
 * differently, and the tables would leave all of that open.
 */
static const struct tb_architecture architectures[] = {
	{ AUDIT_ARCH_X86_64, "" },
	{ AUDIT_ARCH_AARCH64, OLD_CALLS },
	{ AUDIT_ARCH_RISCV64, OLD_CALLS },
};

const struct tb_architecture *tb_architecture(uint32_t token)
{
	/* An ILP32 or big-endian arm64 program has the same token as an ordinary one. */
	if (sizeof(long) < sizeof(uint64_t) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
		return NULL;
	for (size_t i = 0; i < TB_COUNT(architectures); i++)
		if (architectures[i].token == token)
			return &architectures[i];
	return NULL;
}
