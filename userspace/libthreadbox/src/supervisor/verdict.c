// SPDX-License-Identifier: MIT
/* The one path to a verdict. */

#include <errno.h>
#include <linux/filter.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/verdict.h"

/* Only a filter can raise a SIGSYS that no handler catches, and that ends even process 1. */
static _Noreturn void kill_own_process(void)
{
	struct sock_filter kill = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
	const struct sock_fprog program = { 1, &kill };

	prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL);
	syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
	_exit(128 + SIGSYS);
}

/* The caller takes the signal as its call returns. One that could survive SIGSYS gets SIGKILL. */
static void kill_caller(struct tb_call *call)
{
	const struct tb_status *status = tb_status_of(call);
	bool is_own = tb_is_own_thread(call->thread);
	pid_t process = status ? status->process : is_own ? getpid() : call->thread;

	tb_log_kill(call, process);
	if (is_own)
		kill_own_process();
	tb_stop_acting(call);
	if (!tb_is_waiting(call))
		return;
	if (status && !((status->blocked | status->ignored | status->caught) >> (SIGSYS - 1) & 1))
		syscall(SYS_tgkill, process, call->thread, SIGSYS);
	else
		kill(call->thread, SIGKILL);
}

static enum tb_verdict ask(const struct tb_layer *layer, struct tb_request *request)
{
	enum tb_verdict answer;

	request->quiet_error = EPERM;
	request->unless = 0;
	if (request->ask)
		answer = request->ask(layer, request);
	else
		answer = (layer->policy->promises & request->promise) ? TB_GRANTED : TB_REFUSED;
	if (answer == TB_GRANTED && layer->lost & request->promise)
		answer = TB_REFUSED;
	return answer == TB_REFUSED && request->is_probe ? TB_QUIET : answer;
}

static uint32_t mode_of(const struct tb_layer *layer)
{
	return tb_policy_mode(layer->policy);
}

/*
 * A run hears of every use. Standard error gets what the module's log would: each violation, and
 * the first use of each promise unless the sandbox is for a piece of work.
 */
static void complain(struct tb_call *call, struct tb_layer *layer, const struct tb_request *request,
		     bool granted)
{
	const struct threadbox_policy *policy = layer->policy;
	uint32_t bit = request->promise ?: THREADBOX_PROMISE_ALL + 1;
	bool is_logged = !(atomic_fetch_or(&layer->logged[granted], bit) & bit);

	if (granted)
		is_logged &= policy->promises & bit && !policy->is_for_work;
	else
		is_logged |= policy->is_for_work || policy->rules.path_count ||
			     policy->rules.address_count;
	if (is_logged || call->sandbox->events >= 0)
		tb_log(call, layer, request, granted);
	if (!granted)
		tb_record(call, layer, request);
}

static int judge_by_layers(struct tb_call *call, struct tb_request *request)
{
	const struct tb_layer *strictest = NULL;
	int error = 0;

	for (struct tb_layer *layer = call->layers; layer; layer = layer->outer) {
		enum tb_verdict answer = ask(layer, request);

		if (answer == TB_EXEMPT)
			continue;
		if (!tb_enforces(layer)) {
			if (answer != TB_QUIET && !request->is_probe && !request->is_dry_run)
				complain(call, layer, request, answer == TB_GRANTED);
		} else if (answer == TB_QUIET) {
			error = -request->quiet_error;
		} else if (answer == TB_REFUSED &&
			   (!strictest || mode_of(layer) < mode_of(strictest))) {
			strictest = layer;
		}
	}
	if (!strictest || request->is_dry_run)
		return strictest ? -EPERM : error;
	tb_log(call, strictest, request, false);
	tb_record(call, strictest, request);
	/*
	 * Landlock answers so for a port, and the answer must not depend on who enforces the rule.
	 */
	if (strictest->has_only_ports && request->ask &&
	    request->promise & (THREADBOX_PROMISE_NET | THREADBOX_PROMISE_UNIX))
		return request->address ? -EACCES : -EPERM;
	if (mode_of(strictest) == THREADBOX_MODE_KILL && !request->never_kills)
		kill_caller(call);
	return -EPERM;
}

int tb_judge(struct tb_call *call, struct tb_request *request)
{
	int result = judge_by_layers(call, request);

	if (result || !(call->sandbox->duties & TB_DUTY_OBSERVE))
		return result;
	result = tb_observe(call, request);
	/* The reader may have taken the promise away while the call waited. */
	if (!result && call->layers->lost & request->promise)
		return judge_by_layers(call, request);
	return result;
}

int tb_require(struct tb_call *call, uint32_t promise, const char *operation)
{
	struct tb_request request = { .promise = promise, .operation = operation };

	return tb_judge(call, &request);
}
