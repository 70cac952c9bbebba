// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the one path to a verdict
 */

#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/sched/signal.h>

#include "check.h"
#include "inbox.h"
#include "log.h"
#include "observers.h"
#include "rings.h"

/**
 * tb_kernel_is_acting() - ask whether a hook was called for a filesystem's own work
 *
 * Overlayfs and the like borrow credentials to work on their own files, after the caller's access
 * was judged. io_uring borrows them too, but for the caller.
 *
 * Return: true if the operation is not the calling thread's to answer for.
 */
bool tb_kernel_is_acting(void)
{
	return current_cred() != current_real_cred() && !tb_rings_may_lend_creds() &&
	       !(current->flags & PF_DUMPCORE);
}

static enum tb_answer ask(const struct tb_layer *layer, struct tb_request *request)
{
	enum tb_answer answer;

	if (request->ask)
		answer = request->ask(layer, request);
	else
		answer = tb_promised(layer, request->promise) ? TB_GRANTED : TB_REFUSED;
	if (answer == TB_GRANTED && tb_has_lost(layer, request->promise))
		answer = TB_REFUSED;
	/* A core dump is the kernel's doing, in a process that is dying already. */
	if (answer == TB_REFUSED && (request->probe || current->flags & PF_DUMPCORE))
		return TB_QUIET;
	return answer;
}

static int violate(const struct tb_layer *layer, const struct tb_request *request)
{
	tb_log_violation(layer, request);
	/* As from the kernel, so that the first process of a pid namespace dies too. */
	if (layer->mode == THREADBOX_MODE_KILL)
		send_sig(SIGKILL, current, 1);
	else
		tb_inbox_record(layer, request);
	return -EPERM;
}

static void complain(struct tb_layer *layer, const struct tb_request *request, bool granted)
{
	/* An open that creates its file is one violation, which the creation has recorded. */
	bool was_recorded = request->file && request->file->f_mode & FMODE_CREATED;

	tb_log_use(layer, request, granted,
		   !granted && !was_recorded && tb_inbox_record(layer, request));
}

/**
 * tb_check() - ask every layer over the calling thread, and act on the answers
 * @request: What the thread is about to do.
 *
 * Sleeps only if @request has a path: some hooks run under spinlocks.
 *
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check(struct tb_request *request)
{
	const struct tb_thread *thread = tb_thread(current);
	struct tb_layer *layer = NULL, *strictest = NULL;
	int err = 0;

	if (unlikely(READ_ONCE(thread->is_suspended)))
		return -EPERM;
	while ((layer = tb_next_layer(thread, layer))) {
		enum tb_answer answer;

		request->quiet_error = EPERM;
		request->unless = 0;
		answer = ask(layer, request);
		if (answer == TB_EXEMPT)
			continue;
		if (!tb_enforces(layer)) {
			if (answer != TB_QUIET && !request->probe && !request->dry_run)
				complain(layer, request, answer == TB_GRANTED);
		} else if (answer == TB_QUIET) {
			err = -request->quiet_error;
		} else if (answer == TB_REFUSED && (!strictest || layer->mode < strictest->mode)) {
			strictest = layer;
		}
	}
	if (strictest)
		return request->dry_run ? -EPERM : violate(strictest, request);
	if (unlikely(tb_watched(TB_OBSERVED)) && !err)
		tb_tell_observers(request);
	return err;
}

/**
 * tb_kill_for() - log a forbidden operation, and kill the process whatever its mode
 * @layer: The layer to name in the log, or NULL.
 * @operation: Its name in the log.
 *
 * Return: -EPERM.
 */
int tb_kill_for(const struct tb_layer *layer, const char *operation)
{
	static struct tb_policy nothing;
	struct tb_request request = { .promise = TB_FORBIDDEN, .operation = operation };
	struct tb_layer fatal = { .policy = &nothing, .label = &nothing };

	if (layer)
		fatal = *layer;
	fatal.mode = THREADBOX_MODE_KILL;
	return violate(&fatal, &request);
}

/**
 * tb_check_promise() - like tb_check(), for an operation that its promise alone decides
 * @promise: That promise, or TB_FORBIDDEN.
 * @operation: Its name in the log.
 *
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check_promise(u32 promise, const char *operation)
{
	struct tb_request request = { .promise = promise, .operation = operation };

	return tb_check(&request);
}

/**
 * tb_check_probe() - like tb_check_promise(), but a refusal is no violation
 * @promise: The promise, or TB_FORBIDDEN.
 * @operation: The operation's name.
 *
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check_probe(u32 promise, const char *operation)
{
	struct tb_request request = { .promise = promise, .operation = operation, .probe = true };

	return tb_check(&request);
}
