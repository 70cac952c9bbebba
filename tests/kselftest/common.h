/* SPDX-License-Identifier: GPL-2.0-only */
/* What every test program shares: a private /tmp, and processes that may be killed. */
#ifndef THREADBOX_TEST_COMMON_H
#define THREADBOX_TEST_COMMON_H

#include <grp.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "log.h"
#include "sandbox.h"

/* Only a hang should run into it, even on an emulated kernel with KASAN. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

#define NOBODY 65534

#define EXPECT_HAS(text, ...) expect_count(_metadata, __LINE__, 1, text, format(__VA_ARGS__))

static int helper_fd, after_exec_fd;
static pid_t harness_pid;
static char usual_burst[32];

static inline __printf(1, 2) char *format(const char *pattern, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, pattern);
	must(vasprintf(&text, pattern, arguments));
	va_end(arguments);
	return text;
}

static inline void expect_count(struct __test_metadata *_metadata, int line, int count,
				const char *text, const char *part)
{
	EXPECT_EQ(count, count_of(text, part))
		TH_LOG("line %d looked for \"%s\" in \"%s\"", line, part, text);
}

static void restore_burst(void)
{
	if (getpid() == harness_pid)
		write_text(LOG_BURST, usual_burst);
}

static __attribute__((constructor)) void prepare_program(void)
{
	char program[PATH_MAX] = "";
	const char *directory;

	if (geteuid() || access(CONTROL "abi", R_OK))
		ksft_exit_fail_msg("Run as root, on a kernel with Threadbox and securityfs\n");

	must(readlink("/proc/self/exe", program, sizeof(program) - 1));
	directory = dirname(program);
	helper_fd = must(open(format("%s/exit_with_promises", directory), O_PATH));
	after_exec_fd = must(open(format("%s/after_exec", directory), O_RDONLY));

	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	must(mount("scratch", "/tmp", "tmpfs", 0, NULL));

	harness_pid = getpid();
	snprintf(usual_burst, sizeof(usual_burst), "%.30s", read_text(LOG_BURST));
	must(-write_text(LOG_BURST, "100000"));
	atexit(restore_burst);
}

/* For longer runs: THREADBOX_ROUNDS=N, and THREADBOX_SEED=N. */
static inline long setting(const char *name, long usual)
{
	return getenv(name) ? atol(getenv(name)) : usual;
}

/* For slow kernels: THREADBOX_SLOWDOWN=N divides the size of the biggest tests by N. */
static inline int scaled(int size)
{
	return size / setting("THREADBOX_SLOWDOWN", 1);
}

static inline void enter_empty_directory(void)
{
	char path[] = "/tmp/XXXXXX";

	must(mkdtemp(path) ? chdir(path) : -1);
	must(chmod(".", 0777));
}

static inline void make_file(const char *path)
{
	int fd = must(creat(path, 0644));

	must(write(fd, "data", 4));
	close(fd);
}

/* The master side of a new terminal, whose other side is "pts/0". */
static inline int open_terminal(void)
{
	int master;

	must(mkdir("pts", 0755));
	must(mount("test", "pts", "devpts", 0, NULL));
	master = must(open("pts/ptmx", O_RDWR | O_NOCTTY));
	must(ioctl(master, TIOCSPTLCK, &(int){ 0 }));
	return master;
}

static inline bool exists(const char *path)
{
	struct stat status;

	return !lstat(path, &status);
}

static inline struct stat status_of(const char *path)
{
	struct stat status;

	must(lstat(path, &status));
	return status;
}

static inline void *shared_memory(size_t size)
{
	return (void *)must(mmap(NULL, size, PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

static inline void become(uid_t user)
{
	must(setgroups(0, NULL));
	must(setresgid(user, user, user));
	must(setresuid(user, user, user));
}

static inline int exec_helper(void)
{
	static const char *const arguments[] = { "exit_with_promises", NULL };

	return syscall(SYS_execveat, helper_fd, "", arguments, arguments + 1, AT_EMPTY_PATH);
}

/* See after_exec.c. @argument may be NULL. */
static inline int exec_and(const char *command, const char *argument)
{
	const char *const arguments[] = { "after_exec", command, argument, NULL };

	return syscall(SYS_execveat, after_exec_fd, "", arguments, arguments + 3, AT_EMPTY_PATH);
}

/* 0, or the error that a missing rpath gives. */
static inline int try_reading(void)
{
	int fd = open("/", O_RDONLY);

	return fd < 0 ? errno : close(fd);
}

/* Evaluates @expression in a new process, and yields fate_of() that. */
#define IN_CHILD(expression) ({			\
	pid_t forked = must(fork());		\
						\
	if (!forked)				\
		_exit(expression);		\
	fate_of(forked);			\
})

#define KILLED (-SIGKILL)

/* The child's exit code, or minus the signal that ended it. */
static inline int fate_of(pid_t child)
{
	int status;

	must(waitpid(child, &status, __WALL));
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/* A child that does nothing, and ends with the thread that started it. */
static inline pid_t start_idle_process(void)
{
	int ready[2];
	pid_t child;
	char byte;

	must(pipe(ready));
	child = must(fork());
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		must(write(ready[1], "", 1));
		for (;;)
			pause();
	}
	must(read(ready[0], &byte, 1));
	close(ready[0]);
	close(ready[1]);
	return child;
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	must(-pthread_create(&thread, NULL, function, argument));
	return thread;
}

static inline long in_thread(void *(*function)(void *), void *argument)
{
	void *result;

	must(-pthread_join(start_thread(function, argument), &result));
	return (long)result;
}

#endif
