// SPDX-License-Identifier: MIT
/*
 * "refusing WHAT COMMAND..." runs a command under a seccomp filter. "container" refuses what
 * Docker's default profile does of the calls that Threadbox could use, "mounts" allows namespaces
 * but no mounts in them, as Ubuntu does, and "notification" refuses seccomp's listeners.
 */

#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define FAIL(error) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define REFUSE(call, error) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), FAIL(error)
#define REFUSE_FLAGS(call, argument, flags, error) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 3), LOAD(args[argument]), \
	BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, flags, 0, 1), FAIL(error), ALLOW
#define MOUNTS \
	REFUSE(mount, EPERM), REFUSE(umount2, EPERM), REFUSE(open_tree, EPERM), \
	REFUSE(move_mount, EPERM), REFUSE(fsopen, EPERM), REFUSE(mount_setattr, EPERM)
#define NAMESPACES \
	(CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | \
	 CLONE_NEWPID | CLONE_NEWNET)
#define PROGRAM(code) ((struct sock_fprog) { sizeof(code) / sizeof(*code), code })

static struct sock_filter container[] = {
	LOAD(nr), MOUNTS, REFUSE(unshare, EPERM), REFUSE(setns, EPERM), REFUSE(pidfd_getfd, EPERM),
	REFUSE(kcmp, EPERM), REFUSE(process_madvise, EPERM), REFUSE(bpf, EPERM),
	REFUSE(io_uring_setup, EPERM), REFUSE(keyctl, EPERM), REFUSE(open_by_handle_at, EPERM),
	REFUSE(clone3, ENOSYS), REFUSE_FLAGS(clone, 0, NAMESPACES, EPERM),
};
static struct sock_filter mounts[] = { LOAD(nr), MOUNTS, ALLOW };
static struct sock_filter notification[] = {
	LOAD(nr), REFUSE_FLAGS(seccomp, 1, SECCOMP_FILTER_FLAG_NEW_LISTENER, EINVAL),
};

int main(int argc, char **argv)
{
	struct sock_fprog program = PROGRAM(container);

	if (argc < 3)
		errx(2, "usage: refusing container|mounts|notification COMMAND...");
	if (!strcmp(argv[1], "mounts"))
		program = PROGRAM(mounts);
	else if (!strcmp(argv[1], "notification"))
		program = PROGRAM(notification);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0 ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) < 0)
		err(2, "cannot apply the filter");
	execvp(argv[2], argv + 2);
	err(2, "cannot run %s", argv[2]);
}
