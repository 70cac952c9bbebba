// SPDX-License-Identifier: MIT
/* seccomp: an allow-list for a handler that reads files and uses the network. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "micro.h"

/* A binary tree of comparisons, in place of a chain. */
#define OPTIMIZE_AS_TREE 2
#define WAYS_TO_WRITE (O_ACCMODE | O_CREAT | O_TRUNC)

static const char *const always_allowed[] = {
	"accept4", "bind", "brk", "clock_gettime", "clock_nanosleep", "close", "connect", "dup",
	"dup3", "epoll_create1", "epoll_ctl", "epoll_pwait", "eventfd2", "exit", "exit_group",
	"faccessat", "fcntl", "fstat", "futex", "getcwd", "getdents64", "getegid", "geteuid",
	"getgid", "getpeername", "getpid", "getrandom", "getsockname", "getsockopt", "gettid",
	"getuid", "listen", "lseek", "madvise", "mmap", "mprotect", "mremap", "munmap",
	"newfstatat", "pipe2", "ppoll", "pread64", "pselect6", "read", "readlinkat", "readv",
	"recvfrom", "recvmsg", "restart_syscall", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn",
	"sched_yield", "sendfile", "sendmsg", "sendto", "setsockopt", "shutdown", "sigaltstack",
	"statx", "uname", "write", "writev",
};

static struct sock_filter code[BPF_MAXINSNS];
static struct sock_fprog program = { .filter = code };

static void check(int result)
{
	if (result < 0)
		errx(1, "libseccomp: %s", strerror(-result));
}

static void prepare(int rules)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int fd = must(memfd_create("filter", 0));

	if (rules)
		errx(1, "seccomp has no path rules: ask for 0");
	check(filter ? 0 : -ENOMEM);
	check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, OPTIMIZE_AS_TREE));
	for (size_t i = 0; i < COUNT(always_allowed); i++)
		check(seccomp_rule_add(filter, SCMP_ACT_ALLOW,
				       seccomp_syscall_resolve_name(always_allowed[i]), 0));
	check(seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
			       SCMP_A2(SCMP_CMP_MASKED_EQ, WAYS_TO_WRITE, 0)));
	check(seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1,
			       SCMP_A0(SCMP_CMP_EQ, AF_INET)));
	check(seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1,
			       SCMP_A0(SCMP_CMP_EQ, AF_INET6)));
	/* seccomp_load() would generate the program anew for each thread. */
	check(seccomp_export_bpf(filter, fd));
	program.len = must(pread(fd, code, sizeof(code), 0)) / sizeof(*code);
	close(fd);
	seccomp_release(filter);
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
}

static void enter(void)
{
	must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program));
}

const struct sandbox with_seccomp = { "seccomp", prepare, enter };
