// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - telling the readers of observed runs what their layers have allowed
 */

#include <linux/binfmts.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "line.h"
#include "observers.h"

/* Steps through the observed runs that the calling thread is in; starts at NULL. */
static const struct tb_layer *next_observed(const struct tb_layer *run)
{
	run = run ? run->outer : tb_ceilings(tb_thread(current)->process);
	while (run && !tb_is_observed(run))
		run = run->outer;
	return run;
}

/**
 * tb_tell_observers() - report a use of a file, without waiting for an answer
 * @request: Anything that every layer has allowed. Only a read or a change of a file is reported.
 *
 * The hook may hold a directory's lock, which must not depend on a program in user space.
 */
void tb_tell_observers(const struct tb_request *request)
{
	const struct tb_layer *run = NULL;
	char *line;

	if (!request->path || !(request->promise & (TB_RPATH | TB_WPATH)) || request->new_path ||
	    request->probe || request->dry_run)
		return;
	line = tb_format_use(request, 0, NULL, 0);
	while ((run = next_observed(run))) {
		tb_events_send(run->events, line, GFP_KERNEL | __GFP_NOWARN);
		tb_events_keep_pace(run->events);
	}
	kfree(line);
}

/* The new program's own copy is read, which no other thread can change. Returns its size. */
static size_t copy_arguments(const struct linux_binprm *bprm, char *arguments)
{
	size_t size = min_t(size_t, bprm->exec - bprm->p, THREADBOX_ARGUMENTS_SIZE), used = 0;

	size = access_remote_vm(bprm->mm, bprm->p, arguments, size, 0);
	for (int i = 0; i < bprm->argc && used < size; i++)
		used += strnlen(arguments + used, size - used) + 1;
	return min(used, size);
}

static int ask(const struct tb_layer *run, struct tb_request *request, const char *arguments,
	       size_t size)
{
	u64 id = tb_events_next_id(run->events);
	char *line = tb_format_use(request, id, arguments, size);
	int err = line ? tb_events_ask(run->events, id, line) : -ENOMEM;

	kfree(line);
	/* The reader may have taken the promise away while the thread waited. */
	return !err && tb_has_lost(run, request->promise) ? tb_check(request) : err;
}

/**
 * tb_ask_observers() - wait for the readers' answers to an exec, a connect or a bind
 * @request: What every layer has allowed.
 * @bprm: For an exec, the new program; or NULL.
 *
 * May sleep, for as long as a reader takes or until a fatal signal.
 *
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_ask_observers(struct tb_request *request, const struct linux_binprm *bprm)
{
	char *arguments __free(kfree) = NULL;
	const struct tb_layer *run = NULL;
	size_t size = 0;
	int err = 0;

	if (!tb_watched(TB_OBSERVED) || request->probe)
		return 0;
	if (bprm) {
		arguments = kmalloc(THREADBOX_ARGUMENTS_SIZE, GFP_KERNEL_ACCOUNT);
		if (!arguments)
			return -ENOMEM;
		size = copy_arguments(bprm, arguments);
	}
	while (!err && (run = next_observed(run)))
		err = ask(run, request, arguments, size);
	return err;
}
