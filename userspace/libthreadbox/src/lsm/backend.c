// SPDX-License-Identifier: MIT
/* Entering and leaving sandboxes through the module. */

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/error.h"
#include "lsm/compile.h"
#include "lsm/kernel.h"
#include "lsm/lsm.h"
#include "violations/inbox.h"

/* The module has said so, as the thread entered or left a step. */
static _Thread_local bool has_untaken_records;

static bool has_records(void)
{
	return has_untaken_records;
}

static bool take_record(struct threadbox_record *record)
{
	has_untaken_records = false;
	return tb_prctl_sized(THREADBOX_TAKE_RECORD, record, sizeof(*record)) > 0;
}

static int send_and_listen(unsigned long command, void *argument, size_t size)
{
	int result = tb_prctl_sized(command, argument, size);

	if (result <= 0)
		return result;
	has_untaken_records = true;
	return 0;
}

static bool get_state(struct threadbox_state *state)
{
	return tb_prctl(THREADBOX_GET_STATE, state) == 0;
}

/* Turns the errno of a failure to enter a sandbox into a message. */
static int fail_to_enter(const struct threadbox_policy *policy, enum tb_extent extent)
{
	struct threadbox_state state = { 0 };

	switch (errno) {
	case EPERM:
		get_state(&state);
		return tb_fail_not_narrower(policy, &state, extent);
	case EBUSY:
		return tb_fail(EBUSY, "this thread has started an io_uring worker or polling "
			       "thread, which would keep its wider rights: confine another thread, "
			       "or turn io_uring off (for uvicorn, with --loop asyncio)");
	case EACCES:
		return tb_fail(EACCES,
			       "a thread that would be confined is tracing another process, "
			       "and could go on steering it: detach first");
	case EPROTO:
		return tb_fail_as_faked();
	case E2BIG:
		if (extent == TB_NEXT_PROGRAM)
			return tb_fail(E2BIG, "a process has at most %d ceilings: nest fewer runs",
				       THREADBOX_LAYERS_MAX);
		return tb_fail(E2BIG, "a sandbox has at most %d layers: nest fewer scopes, or "
			       "declare fewer different policies", THREADBOX_LAYERS_MAX);
	case ENOMEM:
		return tb_fail_no_memory();
	default:
		return tb_fail(errno, "the kernel refused the sandbox: %s", tb_describe(errno));
	}
}

/* A seccomp filter can fake the call's success, but not the token that the module writes. */
static int send_command(unsigned long command, struct threadbox_enter *args, size_t size)
{
	if (send_and_listen(command, args, size) < 0)
		return -1;
	if (args->token)
		return 0;
	errno = EPROTO;
	return -1;
}

/* Unless the policy has to be compiled again, this is one system call and takes no lock. */
static int enter(struct threadbox_policy *policy, enum tb_extent extent, uint64_t *token)
{
	static const unsigned long commands[] = {
		[TB_THREAD] = THREADBOX_DECLARE,
		[TB_SCOPE] = THREADBOX_ENTER_SCOPE,
		[TB_PROCESS] = THREADBOX_RESTRICT_PROCESS,
	};

	do {
		struct threadbox_enter args = tb_lsm_reference(policy);

		if (send_command(commands[extent], &args, 0) == 0) {
			*token = args.token;
			return 0;
		}
		if (errno != EBADF)
			return fail_to_enter(policy, extent);
	} while (tb_lsm_compile(policy) == 0);
	return -1;
}

static int enter_step(struct threadbox_policy *policy, int64_t *began, uint64_t *token)
{
	do {
		struct threadbox_step step = {
			.scope = tb_lsm_reference(policy),
			.began = *began,
			.flags = THREADBOX_STEP_TELL,
			.signal = tb_violation_signal,
		};

		if (send_command(THREADBOX_ENTER_STEP, &step.scope, sizeof(step)) == 0) {
			*token = step.scope.token;
			*began = step.began;
			return 0;
		}
		if (tb_module_is_old())
			return tb_fail(EOPNOTSUPP, "this kernel's Threadbox module is too old for "
				       "confine and its middleware: install a newer kernel, or use "
				       "a scope");
		if (errno != EBADF)
			return fail_to_enter(policy, TB_SCOPE);
	} while (tb_lsm_compile(policy) == 0);
	return -1;
}

static int leave(uint64_t token)
{
	if (send_and_listen(THREADBOX_LEAVE_SCOPE, &token, 0) == 0)
		return 0;
	if (errno == EBUSY)
		return tb_fail(EBUSY, "this thread stays confined, because an io_uring request "
			       "or worker that it started in the scope is still alive: wait for "
			       "such requests inside the scope, or use io_uring on another thread");
	return tb_fail(errno, "cannot leave the scope: %s: leave scopes innermost first, on the "
		       "thread that entered them", tb_describe(errno));
}

static int open_run(struct threadbox_policy *policy, uint32_t flags)
{
	(void)policy;
	(void)flags;
	return tb_kernel_open_events();
}

static int start_run(const struct threadbox_policy *policy, int events, uint32_t flags)
{
	bool is_old = tb_module_is_old();
	struct threadbox_run run = {
		.ceiling = tb_lsm_reference(policy),
		.events_fd = events,
		.flags = flags & ~(TB_RUN_EXPLAIN | (is_old ? THREADBOX_RUN_FIELDS : 0)),
	};

	if (is_old && flags & THREADBOX_RUN_OBSERVED)
		return tb_fail(EOPNOTSUPP, "this kernel's Threadbox module is too old to report a "
			       "run's events: boot a kernel with a newer one");
	if (send_command(THREADBOX_START_RUN, &run.ceiling, 0) == 0)
		return 0;
	return fail_to_enter(policy, TB_NEXT_PROGRAM);
}

static int answer_run(int events, const struct threadbox_answer *answer)
{
	if (ioctl(events, THREADBOX_IOC_ANSWER, answer) < 0)
		return tb_fail(errno, "the kernel refused an answer: %s", tb_describe(errno));
	return 0;
}

static void set_collecting(bool collecting)
{
	int error = errno;

	/* This fails only without the module, and then there is nothing to tell. */
	tb_prctl(THREADBOX_SET_COLLECTING, (void *)(uintptr_t)collecting);
	errno = error;
}

const struct tb_backend tb_lsm_backend = {
	.kind = TB_LSM,
	.name = "lsm",
	.why_unavailable = tb_kernel_why_unavailable,
	.compile = tb_lsm_compile,
	.enter = enter,
	.get_state = get_state,
	.take_record = take_record,
	.has_records = has_records,
	.open_run = open_run,
	.start_run = start_run,
	.exec = execv,
	.answer_run = answer_run,
	.release = tb_lsm_release,
	.enter_step = enter_step,
	.leave = leave,
	.set_collecting = set_collecting,
	.check_reach = tb_kernel_check_reach,
	.announce = tb_kernel_announce,
};
