// SPDX-License-Identifier: MIT
/* Putting the calling thread in a sandbox, and asking which one it is in. */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "backend.h"
#include "compat.h"
#include "error.h"
#include "lock.h"
#include "policy.h"
#include "promises.h"

int tb_fail_for_more(const struct threadbox_policy *policy, const struct threadbox_state *state,
		     unsigned long command)
{
	char more[TB_PROMISES_SIZE], held[TB_PROMISES_SIZE];

	if (command == THREADBOX_RESTRICT_PROCESS)
		return tb_fail(EPERM, "a confined thread cannot restrict the other threads: "
			       "restrict the process first, or from an unconfined thread");
	return tb_fail(EPERM,
		       "this thread is confined to \"%s\", and cannot add \"%s\": a sandbox only "
		       "narrows. %s",
		       tb_format_promises(state->declared, held),
		       tb_format_promises(policy->promises & ~state->declared, more),
		       command == THREADBOX_ENTER_SCOPE ?
			       "Add it to the outer sandbox, or leave it out of this one" :
			       "Where a thread is reused, give each task a scope instead");
}

/* False if nothing can have confined the thread. */
static bool get_state(struct threadbox_state *state)
{
	return tb_prctl(THREADBOX_GET_STATE, state) == 0 || tb_compat_get_state(state);
}

int tb_fail_to_enter(const struct threadbox_policy *policy, unsigned long command, int error)
{
	struct threadbox_state state = { 0 };

	switch (error) {
	case EPERM:
		get_state(&state);
		return tb_fail_for_more(policy, &state, command);
	case EBUSY:
		return tb_fail(EBUSY, "this thread has used io_uring, whose workers would keep its "
			       "rights: confine a fresh thread instead, or turn io_uring off (for "
			       "libuv and uvloop, set UV_USE_IO_URING=0)");
	case EACCES:
		return tb_fail(EACCES, "a thread that would be confined is tracing another process, "
			       "and could go on steering it: detach first");
	case EPROTO:
		return tb_fail(EPROTO, "a seccomp filter answered in the kernel's place, so nothing "
			       "is confined: let prctl() through the filter");
	case E2BIG:
		return tb_fail(E2BIG, "a sandbox has at most %d layers: nest fewer scopes, or "
			       "declare fewer different policies", THREADBOX_LAYERS_MAX);
	case ENOMEM:
		return tb_fail_no_memory();
	default:
		return tb_fail(error, "the kernel refused the sandbox: %s", tb_describe(error));
	}
}

static int try_enter(const struct threadbox_policy *policy, unsigned long command,
		     struct threadbox_enter *args)
{
	*args = tb_policy_reference(policy);
	errno = EBADF;
	if (!args->policy_id || (policy->baseline && !args->baseline_id))
		return -1;
	return tb_enter(command, args);
}

static int enter_compat(const struct threadbox_policy *policy, unsigned long command)
{
	if (command == THREADBOX_ENTER_SCOPE)
		return tb_compat_refuse("scopes, which coroutines, generators and sandboxed functions "
					"called without the threading promise need too",
					"confine a fresh thread");
	return tb_compat_apply(policy, command == THREADBOX_DECLARE ? TB_COMPAT_THREAD :
								      TB_COMPAT_PROCESS);
}

/* With a compiled policy this is one system call, and takes no lock. */
static int enter(struct threadbox_policy *policy, unsigned long command,
		 struct threadbox_enter *args)
{
	if (!policy)
		return threadbox_policy_compile(policy);
	while (try_enter(policy, command, args) < 0) {
		if (errno != EBADF)
			return tb_fail_to_enter(policy, command, errno);
		if (threadbox_policy_compile(policy) < 0)
			return -1;
		if (policy->compat)
			return enter_compat(policy, command);
	}
	return 0;
}

int threadbox_policy_apply(struct threadbox_policy *policy)
{
	struct threadbox_enter args;

	return enter(policy, THREADBOX_DECLARE, &args);
}

int threadbox_restrict_process(struct threadbox_policy *policy)
{
	struct threadbox_enter args;

	return enter(policy, THREADBOX_RESTRICT_PROCESS, &args);
}

int threadbox_scope_enter(struct threadbox_policy *policy, struct threadbox_scope *scope)
{
	struct threadbox_enter args;

	*scope = (struct threadbox_scope) { .forks = tb_forks };
	if (enter(policy, THREADBOX_ENTER_SCOPE, &args) < 0)
		return -1;
	scope->token = args.token;
	return 0;
}

int threadbox_scope_leave(struct threadbox_scope *scope)
{
	uint64_t token = scope->token;

	if (!token)
		return tb_fail(EINVAL, "this scope is not open: leave a scope once, after entering it");
	scope->token = 0;
	/* A child has no scopes: it is unconfined, or has inherited them for good. */
	if (scope->forks != tb_forks || tb_prctl(THREADBOX_LEAVE_SCOPE, &token) == 0)
		return 0;
	if (errno == EBUSY)
		return tb_fail(EBUSY, "this thread stays confined, because io_uring requests that it "
			       "made in the scope could run after it: use io_uring on another thread");
	return tb_fail(errno, "cannot leave the scope: %s: leave scopes innermost first, on the "
		       "thread that entered them", tb_describe(errno));
}

bool threadbox_can_start_thread(void)
{
	struct threadbox_state state;

	return !get_state(&state) || state.declared & state.usable & THREADBOX_PROMISE_THREADING;
}

int threadbox_permissions(const char *promises, const char *name, bool complain)
{
	struct threadbox_policy *policy = threadbox_policy_new(promises, name);
	int result;

	if (!policy)
		return -1;
	policy->complain = complain;
	result = threadbox_policy_apply(policy);
	threadbox_policy_free(policy);
	return result;
}

int threadbox_sandbox_ps(void)
{
	enum tb_backend backend = tb_backend();
	int fd, error;

	/* Without the module there is nobody to tell. */
	if (backend != TB_LSM)
		return backend == TB_COMPAT ? 0 : -1;
	fd = tb_kernel_open("sandbox_ps", O_WRONLY);
	if (fd < 0)
		return -1;
	error = write(fd, "1", 1) < 0 ? errno : 0;
	close(fd);
	return error ? tb_fail(error, "cannot announce the process: %s", tb_describe(error)) : 0;
}

int threadbox_current(struct threadbox_sandbox *sandbox)
{
	struct threadbox_state state = { 0 };

	if (!get_state(&state) || !(state.layers + state.ceilings))
		return 0;
	*sandbox = (struct threadbox_sandbox) {
		.layers = state.layers,
		.scopes = state.scopes,
		.ceilings = state.ceilings,
		.inherit = state.flags & THREADBOX_STATE_INHERIT,
		.has_rules = state.flags & THREADBOX_STATE_RULES,
		.learning = state.flags & THREADBOX_STATE_LEARNING,
	};
	tb_format_promises(state.promises, sandbox->promises);
	memcpy(sandbox->name, state.name, sizeof(sandbox->name));
	snprintf(sandbox->mode, sizeof(sandbox->mode), "%s", tb_mode_name(state.mode));
	return 1;
}

const char *threadbox_version(void)
{
	return THREADBOX_VERSION;
}
