// SPDX-License-Identifier: MIT
/* Calls on processes and threads, and the others that a promise alone decides. */

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/verdict.h"

#define PROC THREADBOX_PROMISE_PROC
#define UNIX THREADBOX_PROMISE_UNIX
#define FORKED_WITHOUT_EXEC 0x40
#define NO_TARGET -1
#define NAMESPACES \
	(CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | \
	 CLONE_NEWPID | CLONE_NEWNET)

static const struct form {
	int number;
	uint32_t promise;
	const char *operation;
	/* The call needs no promise if this argument names a thread of the caller's own process. */
	int target;
	bool never_kills;
} forms[] = {
#ifdef SYS_fork
	{ SYS_fork, PROC, "fork", NO_TARGET, false },
	{ SYS_vfork, PROC, "fork", NO_TARGET, false },
#endif
	{ SYS_kill, PROC, "signal", 0, false },
	{ SYS_tgkill, PROC, "signal", 0, false },
	{ SYS_rt_sigqueueinfo, PROC, "signal", 0, false },
	{ SYS_rt_tgsigqueueinfo, PROC, "signal", 0, false },
	{ SYS_pidfd_send_signal, PROC, "signal", NO_TARGET, false },
	{ SYS_tkill, PROC, "signal", 0, true },
	{ SYS_sched_setaffinity, PROC, "setscheduler", 0, true },
	{ SYS_sched_setattr, PROC, "setscheduler", 0, true },
	{ SYS_sched_setparam, PROC, "setscheduler", 0, true },
	{ SYS_sched_setscheduler, PROC, "setscheduler", 0, true },
	{ SYS_migrate_pages, PROC, "movememory", 0, true },
	{ SYS_move_pages, PROC, "movememory", 0, true },
	{ SYS_prlimit64, PROC, "prlimit", 0, true },
	{ SYS_setpgid, PROC, "setpgid", 0, true },
	{ SYS_setpriority, PROC, "setnice", 1, true },
	{ SYS_ioprio_set, PROC, "setioprio", 1, true },
	{ SYS_msgget, UNIX, "ipc_get", NO_TARGET, false },
	{ SYS_semget, UNIX, "ipc_get", NO_TARGET, false },
	{ SYS_shmget, UNIX, "ipc_get", NO_TARGET, false },
	{ SYS_msgctl, UNIX, "ipc_control", NO_TARGET, false },
	{ SYS_semctl, UNIX, "ipc_control", NO_TARGET, false },
	{ SYS_shmctl, UNIX, "ipc_control", NO_TARGET, false },
	{ SYS_msgsnd, UNIX, "msgsnd", NO_TARGET, false },
	{ SYS_msgrcv, UNIX, "ipc_read", NO_TARGET, false },
	{ SYS_semop, UNIX, "semop", NO_TARGET, false },
	{ SYS_semtimedop, UNIX, "semop", NO_TARGET, false },
	{ SYS_shmat, UNIX, "shmat", NO_TARGET, false },
	{ SYS_mq_open, UNIX, "mq_open", NO_TARGET, false },
	{ SYS_mq_unlink, UNIX, "mq_unlink", NO_TARGET, false },
	{ SYS_socketpair, TB_FORBIDDEN, "socket", NO_TARGET, false },
	{ SYS_mount, TB_FORBIDDEN, "mount", NO_TARGET, false },
	{ SYS_chroot, TB_FORBIDDEN, "chroot", NO_TARGET, false },
	{ SYS_unshare, TB_FORBIDDEN, "namespace", NO_TARGET, false },
	{ SYS_bpf, TB_FORBIDDEN, "bpf", NO_TARGET, false },
	{ SYS_perf_event_open, TB_FORBIDDEN, "perf", NO_TARGET, false },
	{ SYS_syslog, TB_FORBIDDEN, "syslog", NO_TARGET, false },
};

static bool is_in_callers_process(const struct tb_call *call, pid_t thread)
{
	char path[TB_PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task/%d", call->thread, thread);
	return access(path, F_OK) == 0;
}

static int judge_form(struct tb_call *call, const struct form *form)
{
	struct tb_request request = {
		.promise = form->promise,
		.operation = form->operation,
		.never_kills = form->never_kills,
	};

	if (form->target != NO_TARGET && is_in_callers_process(call, call->arguments[form->target]))
		return 0;
	return tb_judge(call, &request);
}

static bool is_runnable(const struct tb_place *place)
{
	return S_ISREG(place->status.st_mode) &&
	       place->status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
}

/*
 * Landlock enforces the rules on programs, so only a lack of proc is for the supervisor to refuse.
 */
static long judge_exec(struct tb_call *call)
{
	bool has_directory = call->number == SYS_execveat;
	bool is_barred = tb_sandbox_bars(call->sandbox, PROC);
	bool is_observed = !is_barred && call->sandbox->duties & TB_DUTY_OBSERVE;
	struct tb_route route;
	struct tb_place place;
	struct tb_request request = {
		.promise = PROC,
		.operation = "exec",
		.ask = tb_ask_program,
		.place = &place,
		.never_kills = !is_barred,
	};
	int result = tb_take_route(call, has_directory ? (int)call->arguments[0] : AT_FDCWD,
				   call->arguments[has_directory], &route) ?:
		     tb_find_place(&route, TB_FOLLOW | (is_observed ? TB_ANY_NAME : 0), &place);

	tb_end_route(&route);
	if (result == 0) {
		/* A search of PATH also tries files that cannot be run. */
		request.is_dry_run = is_observed && !is_runnable(&place);
		result = tb_judge(call, &request);
		tb_leave_place(&place);
		if (is_observed && !request.is_dry_run)
			return result;
	} else if (!is_barred) {
		return tb_answer_unfound(call, result);
	} else if (result != -ENOENT) {
		tb_require(call, PROC, "exec");
	}
	return !is_barred ? 0 : result == -ENOENT ? result : -EPERM;
}

static int judge_clone(struct tb_call *call)
{
	uint64_t flags = call->arguments[0];

	if (flags & NAMESPACES)
		return tb_require(call, TB_FORBIDDEN, "namespace");
	if (flags & CLONE_THREAD)
		return tb_require(call, THREADBOX_PROMISE_THREADING, "thread");
	return tb_require(call, PROC, "fork");
}

/* A process that has run no program since it was forked has a flag to say so. */
static bool is_fresh_fork(struct tb_call *call)
{
	char path[TB_PROC_PATH_SIZE], text[512] = "";
	const char *after_name;
	unsigned int flags;
	int fd;

	if (!tb_status_of(call) || call->status.process != call->thread)
		return false;
	snprintf(path, sizeof(path), "/proc/%d/stat", call->thread);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	after_name = read(fd, text, sizeof(text) - 1) > 0 ? strrchr(text, ')') : NULL;
	close(fd);
	return after_name && sscanf(after_name, ") %*c %*d %*d %*d %*d %*d %u", &flags) == 1 &&
	       flags & FORKED_WITHOUT_EXEC;
}

static int judge_ioctl(struct tb_call *call)
{
	uint32_t command = call->arguments[1];

	if (command == TIOCSIG || command == TIOCSPGRP)
		return tb_require(call, PROC, command == TIOCSIG ? "signal" : "tcsetpgrp");
	return tb_require(call, TB_FORBIDDEN, "inject");
}

static long judge(struct tb_call *call)
{
	if (call->number == SYS_execve || call->number == SYS_execveat)
		return judge_exec(call);
	if (call->number == SYS_clone)
		return judge_clone(call);
	if (call->number == SYS_set_robust_list)
		return is_fresh_fork(call) ? tb_require(call, PROC, "fork") : 0;
	if (call->number == SYS_ioctl)
		return judge_ioctl(call);
	for (size_t i = 0; i < TB_COUNT(forms); i++)
		if (forms[i].number == call->number)
			return judge_form(call, &forms[i]);
	/* The filter's remaining violations are all ways into another process. */
	return tb_require(call, TB_FORBIDDEN, "ptrace");
}

long tb_handle_task_call(struct tb_call *call)
{
	return judge(call) ?: TB_CONTINUE;
}
