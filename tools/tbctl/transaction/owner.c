// SPDX-License-Identifier: MIT
/* Working on the caller's own files whatever their modes, in a child with a user namespace. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/namespaces.h"
#include "common/output.h"
#include "transaction/owner.h"
#include "transaction/store.h"
#include "tree/files.h"

/* A request, which comes with the file's descriptor, or its reply. */
struct acl_call {
	bool sets, is_default;
	int error;
	ssize_t size;
	char value[XATTR_SIZE_MAX];
};

union one_descriptor {
	struct cmsghdr header;
	/* cppcheck-suppress unusedStructMember ; it gives the union its size */
	char room[CMSG_SPACE(sizeof(int))];
};

/* In a job, this socket leads to the parent. */
static int parent = -1;

static size_t length_of(const struct acl_call *call)
{
	return offsetof(struct acl_call, value) + (call->size > 0 ? call->size : 0);
}

static ssize_t ask_parent(const char *path, struct acl_call *call)
{
	int file = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	union one_descriptor control = {
		.header = { .cmsg_len = CMSG_LEN(sizeof(file)), .cmsg_level = SOL_SOCKET,
			    .cmsg_type = SCM_RIGHTS },
	};
	struct iovec data = { call, length_of(call) };
	const struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control,
					.msg_controllen = sizeof(control) };

	if (file < 0)
		return -1;
	memcpy(CMSG_DATA(&control.header), &file, sizeof(file));
	if (sendmsg(parent, &message, MSG_NOSIGNAL) < 0 ||
	    recv(parent, call, sizeof(*call), 0) <= 0)
		die("cannot have tbctl read or set an ACL: %s", strerror(errno));
	close(file);
	errno = call->error;
	return call->size;
}

/* Answers one request. Returns false once the job has ended. */
static bool answer_job(int job)
{
	struct acl_call call;
	union one_descriptor control;
	struct iovec data = { &call, sizeof(call) };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	const char *name;
	char path[32];
	int file;

	if (TEMP_FAILURE_RETRY(recvmsg(job, &message, MSG_CMSG_CLOEXEC)) <= 0 ||
	    !CMSG_FIRSTHDR(&message))
		return false;
	memcpy(&file, CMSG_DATA(&control.header), sizeof(file));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	name = call.is_default ? DEFAULT_ACL : ACCESS_ACL;
	call.size = call.sets ? setxattr(path, name, call.value, call.size, 0) :
				getxattr(path, name, call.value, sizeof(call.value));
	call.error = errno;
	close(file);
	return send(job, &call, length_of(&call), MSG_NOSIGNAL) > 0;
}

static bool needs_parent(const char *name)
{
	return parent >= 0 && geteuid() &&
	       (!strcmp(name, ACCESS_ACL) || !strcmp(name, DEFAULT_ACL));
}

ssize_t get_xattr(const char *path, const char *name, char *value)
{
	struct acl_call call;

	if (!needs_parent(name))
		return lgetxattr(path, name, value, XATTR_SIZE_MAX);
	call = (struct acl_call){ .is_default = !strcmp(name, DEFAULT_ACL) };
	if (ask_parent(path, &call) < 0)
		return -1;
	memcpy(value, call.value, call.size);
	return call.size;
}

int set_xattr(const char *path, const char *name, const char *value, size_t size)
{
	struct acl_call call;

	if (!needs_parent(name))
		return lsetxattr(path, name, value, size, 0);
	call = (struct acl_call){ .sets = true, .is_default = !strcmp(name, DEFAULT_ACL),
				  .size = size };
	memcpy(call.value, value, size);
	return ask_parent(path, &call);
}

int wait_for_exit_status(int child)
{
	int status;

	or_die(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), "wait for", "a child");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* The limit is raised because walking a tree holds two descriptors for each level. */
static void allow_more_files(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

int start_as_owner(int (*job)(const struct transaction *), const struct transaction *transaction)
{
	int ends[2];
	pid_t child;

	or_die(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), "make", "a socket");
	child = fork_into_namespaces(0);
	close(ends[child ? 1 : 0]);
	if (!child) {
		parent = ends[1];
		allow_more_files();
		_exit(job(transaction));
	}
	while (answer_job(ends[0]))
		;
	close(ends[0]);
	return child;
}

void let_parent_continue(void)
{
	close(parent);
	parent = -1;
}

int run_as_owner(int (*job)(const struct transaction *), const struct transaction *transaction)
{
	struct sigaction saved;
	int status;

	/* While SIGCHLD is ignored there is no status to wait for. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &saved);
	status = wait_for_exit_status(start_as_owner(job, transaction));
	sigaction(SIGCHLD, &saved, NULL);
	return status;
}
