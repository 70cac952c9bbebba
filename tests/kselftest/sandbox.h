/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's interface, as the tests use it. */
#ifndef THREADBOX_TEST_SANDBOX_H
#define THREADBOX_TEST_SANDBOX_H

#include <errno.h>
#include <fcntl.h>
#include <linux/threadbox.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#define CONTROL		"/sys/kernel/security/threadbox/"
#define SANDBOX_NAME	"Probe"

#define RPATH		THREADBOX_PROMISE_RPATH
#define WPATH		THREADBOX_PROMISE_WPATH
#define NET		THREADBOX_PROMISE_NET
#define UNIX		THREADBOX_PROMISE_UNIX
#define PROC		THREADBOX_PROMISE_PROC
#define THREADING	THREADBOX_PROMISE_THREADING
#define ID		THREADBOX_PROMISE_ID
#define ALL		THREADBOX_PROMISE_ALL

#define KILL		THREADBOX_MODE_KILL
#define DENY		THREADBOX_MODE_DENY
#define COMPLAIN	THREADBOX_MODE_COMPLAIN
#define UNCONFINED	(-1)

/* In a 32-bit program an address can be negative too. */
static inline bool is_failure(long result)
{
	return result < 0 && result >= -4095;
}

/* For the steps around a test, in any thread or process: a negative result aborts. */
#define must(call) must_succeed((long)(call), #call, __FILE__, __LINE__)

static inline long must_succeed(long result, const char *call, const char *file, int line)
{
	if (is_failure(result)) {
		fprintf(stderr, "# %s:%d: %s: %m\n", file, line, call);
		abort();
	}
	return result;
}

#define insist(condition) must_succeed((condition) ? 0 : -1, #condition, __FILE__, __LINE__)

static inline int error_of(long result)
{
	return is_failure(result) ? errno : 0;
}

static const inline char *promise_word(unsigned int promise)
{
	static const char *const words[] = {
		"rpath", "wpath", "net", "unix", "proc", "threading", "id",
	};

	return words[__builtin_ctz(promise)];
}

/* Returns 0, or the error of the write. */
static inline int write_bytes(const char *path, const void *bytes, size_t size)
{
	int fd = must(open(path, O_WRONLY | O_TRUNC));
	int error = error_of(write(fd, bytes, size));

	close(fd);
	return error;
}

static inline int write_text(const char *path, const char *text)
{
	return write_bytes(path, text, strlen(text));
}

/* The text is good until the next call. */
static inline char *read_all(int fd)
{
	static char text[4 << 20];
	size_t size = 0, got;

	while ((got = must(read(fd, text + size, sizeof(text) - 1 - size))))
		size += got;
	text[size] = '\0';
	close(fd);
	return text;
}

static inline char *read_text(const char *path)
{
	return read_all(must(open(path, O_RDONLY)));
}

static inline int count_of(const char *text, const char *part)
{
	int count = 0;

	while ((text = strstr(text, part))) {
		text++;
		count++;
	}
	return count;
}

/* Confines the thread through the "promises" file. Returns 0 or an error. */
static inline int promise(const char *words)
{
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	return write_text(CONTROL "promises", words);
}

/* On failure, policy_fd is -1 and errno says why. */
static inline struct threadbox_enter compile(struct threadbox_policy_attr *attr)
{
	struct threadbox_enter policy = { .policy_fd = -1, .baseline_fd = -1 };
	int fd = must(open(CONTROL "policy", O_RDONLY | O_CLOEXEC));

	if (ioctl(fd, THREADBOX_IOC_COMPILE, attr) < 0) {
		close(fd);
		return policy;
	}
	policy.policy_fd = fd;
	policy.policy_id = attr->id;
	return policy;
}

static inline struct threadbox_enter policy_of(unsigned int promises, int mode)
{
	struct threadbox_policy_attr attr = {
		.promises = promises, .mode = mode, .name = SANDBOX_NAME,
	};
	struct threadbox_enter policy = compile(&attr);

	must(policy.policy_fd);
	return policy;
}

/* Returns 0 or an error. */
static inline int enter(int command, struct threadbox_enter *policy)
{
	return error_of(prctl(PR_THREADBOX, command, policy, 0, 0));
}

/* Gives a sized command the size of its structure, and yields the result of the call. */
#define sized(command, argument) prctl(PR_THREADBOX, command, argument, sizeof(*(argument)), 0)

/* Like enter(), and closes the policy. */
static inline int enter_once(int command, struct threadbox_enter policy)
{
	int error = enter(command, &policy);

	close(policy.policy_fd);
	return error;
}

static inline int declare(unsigned int promises, int mode)
{
	return enter_once(THREADBOX_DECLARE, policy_of(promises, mode));
}

static inline void confine(unsigned int promises, int mode)
{
	if (mode == UNCONFINED)
		return;
	errno = declare(promises, mode);
	must(-errno);
}

static inline struct threadbox_enter inherited_policy_of(unsigned int promises, int mode)
{
	struct threadbox_policy_attr attr = {
		.promises = promises, .mode = mode, .name = SANDBOX_NAME,
		.flags = THREADBOX_POLICY_INHERIT,
	};
	struct threadbox_enter policy = compile(&attr);

	must(policy.policy_fd);
	return policy;
}

/* Closes the policy, and returns the token. */
static inline __u64 scope_from(struct threadbox_enter policy)
{
	must(prctl(PR_THREADBOX, THREADBOX_ENTER_SCOPE, &policy, 0, 0));
	close(policy.policy_fd);
	return policy.token;
}

static inline __u64 scope(unsigned int promises, int mode)
{
	return scope_from(policy_of(promises, mode));
}

/* Like scope_from(). @began is that of struct threadbox_step. */
static inline __u64 step_from(struct threadbox_enter policy, __s64 *began)
{
	struct threadbox_step entry = { policy, *began };

	must(sized(THREADBOX_ENTER_STEP, &entry));
	close(policy.policy_fd);
	*began = entry.began;
	return entry.scope.token;
}

static inline __u64 enter_step(unsigned int promises, int mode)
{
	return step_from(policy_of(promises, mode), &(__s64){ 0 });
}

/* Returns 0 or an error. */
static inline int leave(__u64 token)
{
	return error_of(prctl(PR_THREADBOX, THREADBOX_LEAVE_SCOPE, &token, 0, 0));
}

static inline struct threadbox_state state(void)
{
	struct threadbox_state now = {};

	must(prctl(PR_THREADBOX, THREADBOX_GET_STATE, &now, 0, 0));
	return now;
}

/* The line of "threads" for one thread, or "". Takes rpath and wpath. */
static inline char *look_up(pid_t tid)
{
	int fd = must(open(CONTROL "threads", O_RDWR));

	must(dprintf(fd, "%d", tid));
	return read_all(fd);
}

/* A counter of "stats", named with its equals sign. */
static inline long live(const char *counter)
{
	return atol(strstr(read_text(CONTROL "stats"), counter) + strlen(counter));
}

/* Objects are freed after a grace period. The harness ends a wait that is in vain. */
static inline void wait_until_nothing_lives(void)
{
	while (live("threads=") || live("layers=") || live("policies="))
		usleep(10000);
}

#endif
