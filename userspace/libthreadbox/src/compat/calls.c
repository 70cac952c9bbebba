// SPDX-License-Identifier: MIT
/* Which system calls the compat backend refuses. */

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <linux/threadbox.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/text.h"
#include "compat/calls.h"
#include "landlock/landlock.h"
#include "supervisor/supervisor.h"

#define RPATH THREADBOX_PROMISE_RPATH
#define WPATH THREADBOX_PROMISE_WPATH
#define UNIX THREADBOX_PROMISE_UNIX
#define PROC THREADBOX_PROMISE_PROC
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
#define OLD_CALLS " chmod chown lchown utime utimes futimesat open fork vfork creat mkdir " \
	"mknod symlink unlink rmdir rename link renameat access "

#define VIOLATIONS TB_DUTY_VIOLATIONS
#define SOCKET_TYPE 0xf
#define FAMILY(family) { NEVER, VIOLATION, "socket socketpair", { IS(0, family) } }
#define NAMESPACE(flag) { NEVER, VIOLATION, "clone unshare", { HAS(0, flag) } }

/* Most rows have no duty, and leave it out. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

const struct tb_refusal tb_refusals[] = {
	/* Landlock controls access to files, but it does not check these calls. */
	{ TB_CALLS_METADATA, EPERM,
	  "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat "
	  "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr fchmodat2=452",
	  ALWAYS, TB_DUTY_METADATA },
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

	{ TB_CALLS_INET, VIOLATION, "socket", { IS(0, AF_INET) } },
	{ TB_CALLS_INET, VIOLATION, "socket", { IS(0, AF_INET6) } },
	{ TB_CALLS_INET, EPERM, "socket", { IS(0, AF_NETLINK) } },
	{ NEVER, EPERM, "socket", { IS(0, AF_NETLINK), NOT(2, NETLINK_ROUTE) } },
	/*
	 * A filter cannot read an address, so it cannot tell libc's attempt to reach nscd from
	 * other uses. The call therefore fails instead of being a violation.
	 */
	{ UNIX | TB_CALLS_JUDGED, EPERM, "socket", { IS(0, AF_UNIX) } },
	/* A datagram pair can send to any name. */
	{ UNIX | TB_CALLS_JUDGED | TB_CALLS_LANDLOCK_UNIX, EPERM, "socketpair",
	  { BITS(1, SOCKET_TYPE & ~1, SOCK_DGRAM) } },
	{ TB_CALLS_SOCKETS, VIOLATION, "connect bind listen accept accept4", ALWAYS },
	{ TB_CALLS_SOCKETS, VIOLATION, "sendto", { NOT(4, 0) } },
	{ UNIX, VIOLATION,
	  "msgget msgsnd msgrcv msgctl semget semop semtimedop semctl shmget shmat shmctl mq_open "
	  "mq_unlink", ALWAYS },
	/* Every family is refused except unix (1), inet (2), inet6 (10) and netlink (16). */
	FAMILY(3), FAMILY(4), FAMILY(5), FAMILY(6), FAMILY(7), FAMILY(8), FAMILY(9), FAMILY(11),
	FAMILY(12), FAMILY(13), FAMILY(14), FAMILY(15),
	{ NEVER, VIOLATION, "socket socketpair", { FROM(0, AF_NETLINK + 1) } },

	{ PROC, VIOLATION, "vfork execveat pidfd_send_signal", ALWAYS },
	/* Landlock lets any file in memory be run. Programs fall back to a temporary file. */
	{ TB_CALLS_ANY_PROGRAM, ENOSYS, "memfd_create", ALWAYS },
	{ PROC, VIOLATION, "execve", { NOT(3, TB_EXEC_KEY) } },
	{ PROC, VIOLATION, "clone", { BITS(0, CLONE_THREAD | CLONE_VM, CLONE_VM) } },
	/* A signal can interrupt a call that is handed over, and a shell then cannot fork. */
	{ PROC, VIOLATION, "fork", ALWAYS, .is_unwatched = true },
	{ PROC, VIOLATION, "clone", { BITS(0, CLONE_THREAD | CLONE_VM, 0) }, .is_unwatched = true },
	{ PROC, VIOLATION, "kill tgkill rt_sigqueueinfo rt_tgsigqueueinfo",
	  { NOT(0, TB_OWN_PID) } },
	/*
	 * These are not violations, because the id may be that of one of the process's own threads.
	 */
	{ PROC, EPERM,
	  "sched_setaffinity sched_setattr sched_setparam sched_setscheduler prlimit64 setpgid "
	  "migrate_pages move_pages", { NOT(0, 0) }, VIOLATIONS },
	/* musl's raise(), abort() and pthread_kill() name a thread without its process. */
	{ TB_CALLS_SIGNALS, EPERM, "tkill", { NOT(0, TB_OWN_PID) }, VIOLATIONS },
	{ PROC, EPERM, "setpriority", { NOT(0, PRIO_PROCESS) } },
	{ PROC, EPERM, "ioprio_set", { NOT(0, 1) } },
	{ PROC, EPERM, "setpriority ioprio_set", { NOT(1, 0) }, VIOLATIONS },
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

	/* A listener's descriptor is within reach of every thread of the supervisor's process. */
	{ TB_CALLS_SUPERVISING, EPERM, "ioctl", { BITS(1, 0xff00, SECCOMP_IOC_MAGIC << 8) } },
	/* If the supervisor died, a new listener could let the supervised calls continue. */
	{ TB_CALLS_UNSUPERVISED, EBUSY, "seccomp", { HAS(1, SECCOMP_FILTER_FLAG_NEW_LISTENER) } },
	/* What the supervisor does for a program would escape the program's own Landlock rules. */
	{ TB_CALLS_OWN_LANDLOCK, EOPNOTSUPP, "landlock_create_ruleset=444",
	  { NOT(3, TB_OWN_RULESET) } },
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

#define HAND_OVER(duties, calls, ...) { NEVER, 0, calls, { __VA_ARGS__ }, duties }
#define SOCKETS (TB_DUTY_SOCKETS | TB_DUTY_WATCH)
#define ROUTING(level, name) HAND_OVER(SOCKETS, "setsockopt", IS(1, level), IS(2, name))
#define OPENING(duty, mask, value) \
	HAND_OVER(duty, "open", BITS(1, O_PATH | (mask), value)), \
	HAND_OVER(duty, "openat", BITS(2, O_PATH | (mask), value))

const struct tb_refusal tb_handovers[] = {
	HAND_OVER(SOCKETS, "socket bind connect listen sendmmsg", { 0 }),
	HAND_OVER(SOCKETS, "sendto", NOT(4, 0)),
	/* A run passes its listener on before any supervisor could answer. */
	HAND_OVER(SOCKETS, "sendmsg", NOT(3, TB_EXEC_KEY)),
	ROUTING(SOL_IP, IP_OPTIONS), ROUTING(SOL_IP, IP_RETOPTS), ROUTING(SOL_IPV6, IPV6_RTHDR),
	ROUTING(SOL_IPV6, IPV6_2292RTHDR), ROUTING(SOL_IPV6, IPV6_2292PKTOPTIONS),
	OPENING(TB_DUTY_READS, O_WRONLY, 0),
	OPENING(TB_DUTY_WRITES, O_WRONLY, O_WRONLY), OPENING(TB_DUTY_WRITES, O_RDWR, O_RDWR),
	OPENING(TB_DUTY_WRITES | TB_DUTY_NAMES, O_CREAT, O_CREAT),
	OPENING(TB_DUTY_WRITES, O_TRUNC, O_TRUNC),
	HAND_OVER(TB_DUTY_WRITES | TB_DUTY_NAMES, "creat", { 0 }),
	HAND_OVER(TB_DUTY_ENTRIES | TB_DUTY_NAMES,
		  "mkdir mkdirat mknod mknodat symlink symlinkat rename renameat renameat2 link "
		  "linkat", { 0 }),
	HAND_OVER(TB_DUTY_ENTRIES, "truncate unlink unlinkat rmdir execveat", { 0 }),
	HAND_OVER(TB_DUTY_NAMES, "landlock_restrict_self=446", { 0 }),
	HAND_OVER(TB_DUTY_ACCESS, "access", HAS(1, W_OK)),
	HAND_OVER(TB_DUTY_ACCESS, "faccessat faccessat2=439", HAS(2, W_OK)),
	HAND_OVER(TB_DUTY_RENAMES, "rename renameat renameat2", { 0 }),
	HAND_OVER(TB_DUTY_ENTRIES, "execve", NOT(3, TB_EXEC_KEY)),
	/* glibc makes the second call in the child of each fork(). */
	HAND_OVER(TB_DUTY_WATCH, "inotify_add_watch set_robust_list", { 0 }),
	HAND_OVER(TB_DUTY_LEARN, "exit", { 0 }),
	HAND_OVER(TB_DUTY_LEARN, "prctl", IS(0, PR_THREADBOX), IS(1, TB_DECLARE_TO_LEARNER)),
};

const size_t tb_handover_count = TB_COUNT(tb_handovers);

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
