// SPDX-License-Identifier: MIT
/* Namespaces that need no privilege. */

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/namespaces.h"
#include "common/output.h"

static const char *explanation;

void explain_namespaces_with(const char *text)
{
	explanation = text;
}

void die_of_namespaces(const char *step)
{
	/* A process whose ids are not mapped yet appears as nobody, and never as root. */
	const char *cure = geteuid() ?
		"user namespaces, which are turned off or forbidden here: see the sysctls "
		"user.max_user_namespaces, kernel.unprivileged_userns_clone and "
		"kernel.apparmor_restrict_unprivileged_userns, or run as root" :
		"namespaces: run tbctl outside any sandbox, with CAP_SYS_ADMIN or as an ordinary "
		"user";

	say_error("cannot %s: %s. Limits, --stats and transactions need %s", step, strerror(errno),
		  cure);
	if (explanation)
		say_error("  %s", explanation);
	exit(EXIT_TBCTL_FAILED);
}

static bool write_id_file(const char *path, const char *format, unsigned int id)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && dprintf(fd, format, id, id) > 0 && close(fd) == 0;
}

bool map_own_ids(uid_t user, gid_t group)
{
	return write_id_file("/proc/self/setgroups", "deny", 0) &&
	       write_id_file("/proc/self/uid_map", "%u %u 1", user) &&
	       write_id_file("/proc/self/gid_map", "%u %u 1", group);
}

int drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capset, &header, none);
}

/*
 * Makes this process die with its parent. getppid() returns 0 in a new pid namespace, so the pidfd
 * @parent is used to tell whether the parent has died already.
 */
static void die_with_parent(int parent)
{
	struct pollfd ended = { .fd = parent, .events = POLLIN };

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (poll(&ended, 1, 0) != 0)
		_exit(EXIT_TBCTL_FAILED);
	close(parent);
}

pid_t fork_into_namespaces(int flags)
{
	uid_t user = geteuid();
	gid_t group = getegid();
	int parent = syscall(SYS_pidfd_open, getpid(), 0);
	pid_t pid;

	if (parent < 0)
		die("cannot open a pidfd, which needs Linux 5.3: %s", strerror(errno));
	fflush(NULL);
	pid = syscall(SYS_clone, flags | (user ? CLONE_NEWUSER : 0) | SIGCHLD, NULL, NULL, NULL, 0);
	if (pid < 0)
		die_of_namespaces("make namespaces");
	if (pid > 0) {
		close(parent);
		return pid;
	}
	die_with_parent(parent);
	if (user && !map_own_ids(user, group))
		die_of_namespaces("map the caller's ids");
	if ((flags & CLONE_NEWNS) && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		die_of_namespaces("make mounts private");
	return 0;
}
