// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - running programs, and reaching other tasks: proc
 */

#include <linux/binfmts.h>
#include <linux/fs.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>

#include "compat.h"
#include "file_access.h"
#include "observers.h"

static int hook_bprm_creds_for_exec(struct linux_binprm *bprm)
{
	struct tb_request request = {
		.promise = TB_PROC,
		.access = TB_EXECUTE,
		.operation = "exec",
		.ask = tb_ask_program,
		.path = &bprm->file->f_path,
#ifdef TB_HAVE_EXEC_CHECK
		.probe = bprm->is_check,
#endif
	};

	return tb_watched(TB_PROC) ? tb_check(&request) ?: tb_ask_observers(&request, bprm) : 0;
}

static int reach(struct task_struct *target, const char *operation)
{
	return same_thread_group(target, current) ? 0 : tb_require(TB_PROC, operation);
}

static int hook_task_kill(struct task_struct *target, struct kernel_siginfo *info, int sig,
			  const struct cred *cred)
{
	/* With @cred it is sent for someone else. At exit, children get the signal they chose. */
	if (cred || current->flags & PF_EXITING || !in_task())
		return 0;
	return reach(target, "signal");
}

static int hook_task_setnice(struct task_struct *target, int nice)
{
	return reach(target, "setpriority");
}

static int hook_task_setioprio(struct task_struct *target, int ioprio)
{
	return reach(target, "ioprio_set");
}

static int hook_task_setscheduler(struct task_struct *target)
{
	return reach(target, "schedule");
}

static int hook_task_setrlimit(struct task_struct *target, unsigned int resource,
			       struct rlimit *limit)
{
	return reach(target, "prlimit");
}

static int hook_task_setpgid(struct task_struct *target, pid_t pgid)
{
	return reach(target, "setpgid");
}

static int hook_ptrace_access_check(struct task_struct *target, unsigned int mode)
{
	if ((mode & PTRACE_MODE_ATTACH_REALCREDS) == PTRACE_MODE_ATTACH_REALCREDS)
		return tb_forbid("ptrace");
	/* Files in /proc/PID ask this, and those who read them all expect some to fail. */
	return tb_forbid_quietly("ptrace");
}

static int hook_ptrace_traceme(struct task_struct *parent)
{
	struct threadbox_state state;
	int err = tb_forbid("ptrace");

	if (err)
		return err;
	/* A child that is unconfined must not make a tracer of a parent that is not. */
	tb_thread_describe(tb_thread(parent), &state);
	return state.mode == THREADBOX_MODE_COMPLAIN ? 0 : -EPERM;
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(bprm_creds_for_exec, hook_bprm_creds_for_exec),
	LSM_HOOK_INIT(task_kill, hook_task_kill),
	LSM_HOOK_INIT(task_setnice, hook_task_setnice),
	LSM_HOOK_INIT(task_setioprio, hook_task_setioprio),
	LSM_HOOK_INIT(task_setscheduler, hook_task_setscheduler),
	LSM_HOOK_INIT(task_setrlimit, hook_task_setrlimit),
	LSM_HOOK_INIT(task_setpgid, hook_task_setpgid),
	LSM_HOOK_INIT(ptrace_access_check, hook_ptrace_access_check),
	LSM_HOOK_INIT(ptrace_traceme, hook_ptrace_traceme),
};

void __init tb_add_task_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
