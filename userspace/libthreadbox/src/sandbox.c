// SPDX-License-Identifier: MIT
/* The entry points that put a thread in a sandbox, and that ask which one it is in. */

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "choice.h"
#include "common/error.h"
#include "common/lock.h"
#include "policy/command.h"
#include "policy/registry.h"
#include "worker.h"

static atomic_bool spares_kills;

void threadbox_spare_kills(void)
{
	spares_kills = true;
}

int threadbox_policy_compile(struct threadbox_policy *policy)
{
	const struct tb_backend *backend;

	if (!policy)
		return tb_fail_no_policy();
	if (policy->backend)
		return policy->backend->compile(policy);
	backend = tb_choose_backend();
	if (!backend || tb_policy_check(policy) < 0)
		return -1;
	policy->is_spared = spares_kills;
	if (backend->compile(policy) < 0)
		return -1;
	tb_register_policy(policy);
	tb_backend_in_use = backend;
	policy->backend = backend;
	return 0;
}

/* Entering a compiled policy must stay cheap, so it makes no call here. */
static int prepare_for_thread(struct threadbox_policy *policy)
{
	if (policy && policy->backend && !policy->command_option_count)
		return 0;
	return threadbox_policy_compile(policy) ?: tb_check_for_thread(policy);
}

static int enter(struct threadbox_policy *policy, enum tb_extent extent, uint64_t *token)
{
	if (prepare_for_thread(policy) < 0)
		return -1;
	return policy->backend->enter(policy, extent, token);
}

int threadbox_policy_apply(struct threadbox_policy *policy)
{
	uint64_t unused;

	tb_note_narrowing();
	return enter(policy, TB_THREAD, &unused);
}

int threadbox_restrict_process(struct threadbox_policy *policy)
{
	uint64_t unused;

	return enter(policy, TB_PROCESS, &unused);
}

int threadbox_scope_enter(struct threadbox_policy *policy, struct threadbox_scope *scope)
{
	*scope = (struct threadbox_scope) { .forks = tb_forks };
	return enter(policy, TB_SCOPE, &scope->token);
}

int threadbox_step_enter(struct threadbox_policy *policy, int64_t *began,
			 struct threadbox_scope *scope)
{
	*scope = (struct threadbox_scope) { .forks = tb_forks };
	if (prepare_for_thread(policy) < 0)
		return -1;
	if (!policy->backend->enter_step)
		return tb_fail(EOPNOTSUPP, "steps need a kernel with the Threadbox module: boot "
			       "one, or use threadbox_worker_enter()");
	return policy->backend->enter_step(policy, began, &scope->token);
}

int threadbox_scope_leave(struct threadbox_scope *scope)
{
	uint64_t token = scope->token;

	if (!token)
		return tb_fail(EINVAL,
			       "this scope is not open: leave a scope once, after entering it");
	/* A child has no scopes: it is unconfined, or has inherited them for good. */
	if (scope->forks == tb_forks) {
		if (!tb_backend_in_use || !tb_backend_in_use->leave)
			return tb_fail(EINVAL, "no scope has been entered: enter one first");
		if (tb_backend_in_use->leave(token) < 0) {
			/* The scope is now permanent, and the kernel would kill for its token. */
			if (errno == EBUSY)
				scope->token = 0;
			return -1;
		}
	}
	scope->token = 0;
	return 0;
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

int tb_open_run(struct threadbox_policy *policy, uint32_t flags)
{
	return threadbox_policy_compile(policy) ?: policy->backend->open_run(policy, flags);
}

void tb_prepare_fork(struct threadbox_policy *policy, bool is_run)
{
	if (policy->backend && policy->backend->prepare_fork)
		policy->backend->prepare_fork(policy, is_run ? TB_NEXT_PROGRAM : TB_PROCESS);
}

int tb_watch_run(const struct threadbox_policy *policy, int events)
{
	return policy->backend->watch_run ? policy->backend->watch_run(events) : 0;
}

int tb_answer_run(const struct threadbox_policy *policy, int events,
		  const struct threadbox_answer *answer)
{
	return policy->backend->answer_run(events, answer);
}

void tb_end_run(const struct threadbox_policy *policy)
{
	if (policy->backend->end_run)
		policy->backend->end_run();
}

int tb_start_run(const struct threadbox_policy *policy, int events, uint32_t flags)
{
	return policy->backend->start_run(policy, events, flags);
}

int tb_exec(const struct threadbox_policy *policy, const char *path, char *const argv[])
{
	return policy->backend->exec(path, argv);
}

int threadbox_sandbox_ps(void)
{
	const struct tb_backend *backend = tb_choose_backend();

	if (!backend)
		return -1;
	/* Only the module takes this announcement, so other backends do nothing. */
	return backend->announce ? backend->announce() : 0;
}

void threadbox_collecting(bool collecting)
{
	for (const struct tb_backend *const *backend = tb_backends; *backend; backend++)
		if ((*backend)->set_collecting)
			(*backend)->set_collecting(collecting);
}

/* Every backend is asked, because another program may have made the sandbox before an exec. */
static bool get_state(struct threadbox_state *state)
{
	for (const struct tb_backend *const *backend = tb_backends; *backend; backend++)
		if ((*backend)->get_state(state))
			return true;
	return false;
}

bool threadbox_can_start_thread(void)
{
	struct threadbox_state state;

	return !get_state(&state) || state.declared & state.usable & THREADBOX_PROMISE_THREADING;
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
