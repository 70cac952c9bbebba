// SPDX-License-Identifier: MIT
/* seccomp, in three forms, for a handler that reads files and uses the network. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stdint.h>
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

static scmp_filter_ctx begin_filter(uint32_t otherwise, int rules)
{
	scmp_filter_ctx filter = seccomp_init(otherwise);

	if (rules)
		errx(1, "seccomp has no path rules: ask for 0");
	check(filter ? 0 : -ENOMEM);
	return filter;
}

/* seccomp_load() would generate the program anew for each thread. */
static void compile(scmp_filter_ctx filter)
{
	int fd = must(memfd_create("filter", 0));

	check(seccomp_export_bpf(filter, fd));
	program.len = must(pread(fd, code, sizeof(code), 0)) / sizeof(*code);
	close(fd);
	seccomp_release(filter);
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
}

static scmp_filter_ctx allow_list(int rules)
{
	scmp_filter_ctx filter = begin_filter(SCMP_ACT_ERRNO(EPERM), rules);

	for (size_t i = 0; i < COUNT(always_allowed); i++)
		check(seccomp_rule_add(filter, SCMP_ACT_ALLOW,
				       seccomp_syscall_resolve_name(always_allowed[i]), 0));
	check(seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
			       SCMP_A2(SCMP_CMP_MASKED_EQ, WAYS_TO_WRITE, 0)));
	check(seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1,
			       SCMP_A0(SCMP_CMP_EQ, AF_INET)));
	check(seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1,
			       SCMP_A0(SCMP_CMP_EQ, AF_INET6)));
	return filter;
}

/* The kernel's bitmap answers for calls without a condition, so the other two go first. */
static void prepare_chain(int rules)
{
	scmp_filter_ctx filter = allow_list(rules);

	check(seccomp_syscall_priority(filter, SCMP_SYS(openat), UINT8_MAX));
	check(seccomp_syscall_priority(filter, SCMP_SYS(socket), UINT8_MAX - 1));
	compile(filter);
}

/* The kernel fills that bitmap by running the filter for every call, which a tree shortens. */
static void prepare_tree(int rules)
{
	scmp_filter_ctx filter = allow_list(rules);

	check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, OPTIMIZE_AS_TREE));
	compile(filter);
}

/* This one rule is no real sandbox, but it passes the proof and shows the least that one costs. */
static void prepare_short(int rules)
{
	scmp_filter_ctx filter = begin_filter(SCMP_ACT_ALLOW, rules);

	check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(openat), 1,
			       SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE, O_WRONLY)));
	compile(filter);
}

/* Without the flag, some kernels also turn mitigations on for the thread. */
static void enter(void)
{
	must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
		     &program));
}

const struct sandbox with_seccomp = { "seccomp", prepare_chain, enter };
const struct sandbox with_seccomp_tree = { "seccomp_tree", prepare_tree, enter };
const struct sandbox with_seccomp_short = { "seccomp_short", prepare_short, enter };
