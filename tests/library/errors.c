// SPDX-License-Identifier: MIT
/* A sandbox that cannot be applied is an error that names its cure. */

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "support.h"

CASE(bad_word)
{
	struct threadbox_sandbox sandbox;

	CHECK(permissions("net nett", NULL, false) == -1 && errno == EINVAL);
	CHECK(strstr(threadbox_error(), "\"nett\""));
	CHECK(permissions(NULL, NULL, false) == -1 && errno == EINVAL);
	CHECK(threadbox_policy_apply(NULL) == -1 && errno == EINVAL);
	CHECK(threadbox_current(&sandbox) == 0);
}

CASE(faked_success_is_a_failure)
{
	struct sock_filter fake_prctl[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct threadbox_policy *policy = compiled("rpath");
	struct threadbox_scope scope;

	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, fake_prctl }) ==
	      0);
	CHECK(threadbox_policy_apply(policy) == -1 && errno == EPROTO);
	CHECK(strstr(threadbox_error(), "seccomp"));
	CHECK(threadbox_scope_enter(policy, &scope) == -1 && errno == EPROTO);
	CHECK(threadbox_restrict_process(policy) == -1 && errno == EPROTO);
}

CASE(a_tracer_is_told_to_detach)
{
	pid_t child = fork();

	if (!child) {
		pause();
		_exit(1);
	}
	CHECK(ptrace(PTRACE_SEIZE, child, 0, 0) == 0);
	CHECK(permissions("proc", NULL, false) == -1 && errno == EACCES);
	CHECK(strstr(threadbox_error(), "detach"));
	CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
	CHECK(permissions("proc", NULL, false) == 0);
}
