// SPDX-License-Identifier: MIT
/*
 * Seeing the command's renames before the kernel does. What is read from the caller's memory
 * decides only what is copied up, and never what is allowed.
 */

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/output.h"
#include "renames/copy_up.h"
#include "renames/renames.h"
#include "transaction/transaction.h"
#include "tree/files.h"

/* From Linux 5.19, only a fatal signal interrupts a call that has been received. */
#define WAIT_KILLABLY (1U << 5)
#define NOTIFY_OF(number) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), \
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)

static struct {
	const char *directory;
	const struct threadbox_policy *policy;
	dev_t overlay;
	int listener;
	bool has_thread;
} watched;

/* One of the two names in a rename. */
struct name {
	char path[PATH_MAX + 1 + NAME_MAX + 1];
	/* Its mode is 0 if nothing has the name. */
	struct stat state;
};

static bool read_text(pid_t thread, uint64_t address, char text[PATH_MAX])
{
	/* A read stops at the end of the caller's memory, and returns what it has got. */
	struct iovec here = { text, PATH_MAX }, there = { (void *)(uintptr_t)address, PATH_MAX };
	ssize_t length = process_vm_readv(thread, &here, 1, &there, 1, 0);

	return length > 0 && memchr(text, '\0', length);
}

static int open_parent(pid_t thread, int start, char *text)
{
	const char *parent = dirname(text);
	char *path = *parent == '/'    ? formatted("%s", parent) :
		     start == AT_FDCWD ? formatted("/proc/%d/cwd/%s", thread, parent) :
					 formatted("/proc/%d/fd/%d/%s", thread, start, parent);
	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	free(path);
	return fd;
}

/* Finds the canonical path of a name. Returns false unless that is beneath the overlay's top. */
static bool find_name(pid_t thread, int start, uint64_t address, struct name *name)
{
	char text[PATH_MAX], link[32];
	const char *last;
	struct stat parent;
	ssize_t length = -1;
	int fd;

	if (!read_text(thread, address, text))
		return false;
	last = basename(strdupa(text));
	if (strlen(last) > NAME_MAX || !strcmp(last, ".") || !strcmp(last, "..") || *last == '/')
		return false;
	fd = open_parent(thread, start, text);
	if (fd < 0)
		return false;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (!fstat(fd, &parent) && parent.st_dev == watched.overlay)
		length = readlink(link, name->path, PATH_MAX);
	if (fstatat(fd, last, &name->state, AT_SYMLINK_NOFOLLOW) < 0)
		name->state.st_mode = 0;
	close(fd);
	if (length <= 0 || length == PATH_MAX)
		return false;
	snprintf(name->path + length, sizeof(name->path) - length, "/%s", last);
	return tb_is_within(name->path, watched.directory) && strcmp(name->path, watched.directory);
}

static bool policy_allows(const struct name *name)
{
	const struct tb_use use = {
		.promise = THREADBOX_PROMISE_WPATH, .operation = "rename", .path = name->path,
	};
	struct tb_answer answer;

	if (tb_policy_ask(watched.policy, &use, &answer) < 0)
		return false;
	free(answer.value);
	return answer.allowed && !answer.pinned_by;
}

static bool is_empty_directory(const char *path)
{
	DIR *stream = opendir(path);
	const struct dirent *entry;

	if (!stream)
		return false;
	/* cppcheck-suppress readdirCalled ; no other thread has this stream */
	while ((entry = readdir(stream)) && !is_child(entry))
		;
	closedir(stream);
	return !entry;
}

/* Files that are copied up get committed, so that is not done for a rename that must fail. */
static bool could_succeed(const struct name *from, const struct name *to, unsigned int flags)
{
	if (tb_is_within(to->path, from->path) || tb_is_within(from->path, to->path) ||
	    !policy_allows(from) || !policy_allows(to))
		return false;
	if (flags & RENAME_EXCHANGE)
		return from->state.st_mode && to->state.st_mode;
	return !to->state.st_mode || (!(flags & RENAME_NOREPLACE) && S_ISDIR(to->state.st_mode) &&
				      is_empty_directory(to->path));
}

static void make_movable(const struct name *name)
{
	const char *path = name->path + strlen(watched.directory) + 1;

	if (S_ISDIR(name->state.st_mode) && transaction_had_directory(path))
		copy_directory_up(watched.directory, path);
}

static void before_rename(pid_t thread, int number, const uint64_t *arguments)
{
	unsigned int flags = number == SYS_renameat2 ? arguments[4] : 0;
	struct name from, to;

#ifdef SYS_rename
	const uint64_t as_renameat[] = { AT_FDCWD, arguments[0], AT_FDCWD, arguments[1] };

	if (number == SYS_rename)
		arguments = as_renameat;
#endif
	if (!find_name(thread, arguments[0], arguments[1], &from) ||
	    (!S_ISDIR(from.state.st_mode) && !(flags & RENAME_EXCHANGE)) ||
	    !find_name(thread, arguments[2], arguments[3], &to) ||
	    !could_succeed(&from, &to, flags))
		return;
	make_movable(&from);
	if (flags & RENAME_EXCHANGE)
		make_movable(&to);
}

static void *answer_renames(void *unused)
{
	for (;;) {
		struct seccomp_notif call = { 0 };
		struct seccomp_notif_resp reply = { .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };
		uint64_t arguments[6];

		if (ioctl(watched.listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0) {
			/* ENOENT means that a signal took the call away. */
			if (errno == ENOENT || errno == EINTR)
				continue;
			die("cannot receive the command's renames: %s", strerror(errno));
		}
		memcpy(arguments, call.data.args, sizeof(arguments));
		before_rename(call.pid, call.data.nr, arguments);
		reply.id = call.id;
		ioctl(watched.listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
	}
	return unused;
}

/*
 * The keeper renames nothing itself, so it takes the filter, and the command inherits that. The
 * filter refuses nothing, and so need not check the architecture.
 */
static int add_filter(void)
{
	struct sock_filter instructions[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
#ifdef SYS_rename
		NOTIFY_OF(SYS_rename),
#endif
#ifdef SYS_renameat
		NOTIFY_OF(SYS_renameat),
#endif
		NOTIFY_OF(SYS_renameat2),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { COUNT_OF(instructions), instructions };
	const unsigned int flags =
		SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	int fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLY, &program);

	return fd >= 0 ? fd : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

void renames_watch(const char *directory, const struct threadbox_policy *policy)
{
	pthread_t thread;
	struct stat top;
	int error;

	or_die(stat(directory, &top), "examine", directory);
	watched.directory = directory;
	watched.policy = policy;
	watched.overlay = top.st_dev;
	/* A chain of filters has room for one listener, and on compat that is the supervisor's. */
	if (tb_backend_kind() == TB_COMPAT) {
		tb_watch_renames(before_rename);
		return;
	}
	watched.listener = add_filter();
	if (watched.listener < 0)
		return;
	error = pthread_create(&thread, NULL, answer_renames, NULL);
	if (error)
		die("cannot start a thread: %s; raise the limit on processes", strerror(error));
	pthread_detach(thread);
	watched.has_thread = true;
}

bool renames_have_thread(void)
{
	return watched.has_thread;
}
