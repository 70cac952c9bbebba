// SPDX-License-Identifier: MIT
/* Telling the reader of an observed run what the layers have allowed, and waiting for answers. */

#include <errno.h>
#include <semaphore.h>
#include <string.h>
#include <sys/syscall.h>

#include "supervisor/verdict.h"

/* One question is open at a time, as the reader answers them in turn anyway. */
static pthread_mutex_t asking = PTHREAD_MUTEX_INITIALIZER;
static sem_t answered;
static _Atomic uint64_t open_question;
static atomic_bool is_allowed, is_over;

__attribute__((constructor)) static void prepare(void)
{
	sem_init(&answered, 0, 0);
}

/* Returns the size of the arguments, each of which but a last, cut one ends with NUL. */
static size_t copy_arguments(const struct tb_call *call, char text[THREADBOX_ARGUMENTS_SIZE])
{
	uint64_t list = call->arguments[call->number == SYS_execveat ? 2 : 1], address;
	size_t used = 0;

	for (; used < THREADBOX_ARGUMENTS_SIZE; list += sizeof(address)) {
		size_t room = THREADBOX_ARGUMENTS_SIZE - used;
		int result;

		if (tb_copy_in(call, &address, list, sizeof(address)) < 0 || !address)
			break;
		result = tb_copy_string(call, text + used, address, room);
		if (result < 0)
			return result == -ENAMETOOLONG ? THREADBOX_ARGUMENTS_SIZE : used;
		used += strlen(text + used) + 1;
	}
	return used;
}

static int ask(struct tb_call *call, const struct tb_request *request)
{
	static char arguments[THREADBOX_ARGUMENTS_SIZE];
	static uint64_t last_id;
	size_t size = 0;
	bool allows;

	pthread_mutex_lock(&asking);
	if (!tb_is_waiting(call)) {
		pthread_mutex_unlock(&asking);
		return -EINTR;
	}
	if (request->promise == THREADBOX_PROMISE_PROC)
		size = copy_arguments(call, arguments);
	open_question = ++last_id;
	tb_log_use(call, request, last_id, arguments, size);
	while (!is_over && sem_wait(&answered) < 0)
		;
	allows = is_allowed && !is_over;
	pthread_mutex_unlock(&asking);
	return allows ? 0 : -EPERM;
}

int tb_observe(struct tb_call *call, const struct tb_request *request)
{
	const uint32_t files = THREADBOX_PROMISE_RPATH | THREADBOX_PROMISE_WPATH;

	if (!(call->sandbox->duties & TB_DUTY_OBSERVE) || request->is_dry_run || request->is_probe)
		return 0;
	if (request->promise & files) {
		if (request->place && !request->place->is_anonymous)
			tb_log_use(call, request, 0, NULL, 0);
		return 0;
	}
	/* A socket that has a port already was asked about when it was bound. */
	if (request->address && request->address->port && call->number == SYS_listen)
		return 0;
	return request->address || request->place ? ask(call, request) : 0;
}

/* The kernel might find the file after all, and an observed run must do nothing unreported. */
long tb_answer_unfound(const struct tb_call *call, int error)
{
	static atomic_bool has_explained;

	/* EINVAL is for a last name such as "..", which the kernel can neither make nor remove. */
	if (!(call->sandbox->duties & TB_DUTY_OBSERVE) || error == -EINVAL)
		return TB_CONTINUE;
	if (error == -EPERM && !atomic_exchange(&has_explained, true))
		tb_log_note(call, "a call failed because the supervisor may not look into "
			    "its process to report it: make the program's file readable");
	return error;
}

/*
 * While a question is open, the supervisor must go on taking calls: a signal would make one that it
 * has not taken fail with EINTR.
 */
long tb_put_question_aside(struct tb_call *call)
{
	static const int may_ask[] = { SYS_execve, SYS_execveat, SYS_connect, SYS_bind,
				       SYS_listen, SYS_sendto,	 SYS_sendmsg, SYS_sendmmsg };

	for (size_t i = 0; call->sandbox->duties & TB_DUTY_OBSERVE && i < TB_COUNT(may_ask); i++)
		if (may_ask[i] == call->number)
			return TB_SLOW;
	return TB_NOT_HANDLED;
}

void tb_supervisor_answer(struct tb_sandbox *sandbox, const struct threadbox_answer *answer)
{
	uint64_t id = answer->id;

	sandbox->layers[0].lost |= answer->drop;
	if (!id || !atomic_compare_exchange_strong(&open_question, &id, 0))
		return;
	is_allowed = answer->flags & THREADBOX_ANSWER_ALLOW;
	sem_post(&answered);
}

void tb_supervisor_stop_asking(void)
{
	is_over = true;
	sem_post(&answered);
}
