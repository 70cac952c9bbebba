// SPDX-License-Identifier: MIT
/* Taking a call from a listener, and giving it to its handler. */

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "supervisor/call.h"

#define SLOW_CALLS_MAX 1024

atomic_int tb_slow_calls;
void (*tb_rename_watcher)(pid_t thread, int number, const uint64_t *arguments);

void tb_watch_renames(void (*watcher)(pid_t thread, int number, const uint64_t *arguments))
{
	tb_rename_watcher = watcher;
}

static long handle(struct tb_call *call)
{
	static long (*const handlers[])(struct tb_call *) = {
		tb_handle_file_call,   tb_handle_access_call, tb_handle_metadata_call,
		tb_handle_socket_call, tb_handle_id_call,     tb_handle_task_call,
	};
	long result = TB_NOT_HANDLED;

	for (size_t i = 0; result == TB_NOT_HANDLED; i++)
		result = handlers[i](call);
	tb_stop_acting(call);
	return result;
}

static void end_slow_call(struct tb_call *call, long result)
{
	tb_answer(call, result);
	tb_sandbox_release(call->sandbox);
	munmap(call, sizeof(*call));
	tb_slow_calls--;
}

/* A call that came here only to ask a question must not block unless its handler says so. */
static void *run_slow_call(void *argument)
{
	struct tb_call *call = argument;
	long result = handle(call);

	call->may_block = true;
	end_slow_call(call, result == TB_SLOW ? handle(call) : result);
	return NULL;
}

static void start_slow_call(struct tb_chore *call)
{
	if (tb_start_thread(NULL, run_slow_call, call))
		end_slow_call((struct tb_call *)call, -ENOBUFS);
}

static long put_aside(const struct tb_call *call)
{
	struct tb_call *copy = MAP_FAILED;

	if (tb_slow_calls < SLOW_CALLS_MAX)
		copy = mmap(NULL, sizeof(*copy), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (copy == MAP_FAILED)
		return -ENOBUFS;
	*copy = *call;
	tb_slow_calls++;
	tb_sandbox_hold(call->sandbox);
	tb_post_chore(&copy->chore, start_slow_call);
	return TB_ANSWERED_ALREADY;
}

void tb_answer_next(struct tb_sandbox *sandbox)
{
	struct seccomp_notif notification = { 0 };
	struct tb_call call;
	long result;

	if (ioctl(sandbox->listener, SECCOMP_IOCTL_NOTIF_RECV, &notification) < 0)
		return;
	/* The rest of the structure is large, and is filled only when it is needed. */
	memset(&call, 0, offsetof(struct tb_call, status));
	call.sandbox = sandbox;
	call.layers = &sandbox->layers[sandbox->count - 1];
	call.id = notification.id;
	call.thread = notification.pid;
	call.number = notification.data.nr;
	memcpy(call.arguments, notification.data.args, sizeof(call.arguments));
	result = tb_follow_learned(&call);
	if (result == TB_NOT_HANDLED)
		result = tb_put_question_aside(&call);
	if (result == TB_NOT_HANDLED) {
		result = handle(&call);
		call.may_block = result == TB_SLOW;
	}
	tb_answer(&call, result == TB_SLOW ? put_aside(&call) : result);
}
