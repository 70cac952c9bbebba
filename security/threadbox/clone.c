// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - starting threads and processes: threading and proc
 */

#include <linux/sched.h>

#include "check.h"
#include "clone.h"

#define CLONE_NAMESPACES \
	(CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | \
	 CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWTIME)

/* It stands for a write to cgroup.procs, but no path comes with it for rules to judge. */
static enum tb_answer ask_cgroup(const struct tb_layer *layer, struct tb_request *request)
{
	if (!tb_promised(layer, TB_WPATH))
		return TB_REFUSED;
	return layer->policy->paths.guard_count ? TB_QUIET : TB_GRANTED;
}

static int check_cgroup(void)
{
	struct tb_request request = {
		.promise = TB_WPATH,
		.operation = "cgroup",
		.ask = ask_cgroup,
	};

	return tb_check(&request);
}

/**
 * tb_check_clone() - judge starting a thread or process
 * @clone_flags: As clone() takes them.
 *
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check_clone(u64 clone_flags)
{
	int err;

	if (clone_flags & CLONE_NAMESPACES)
		return tb_forbid("namespace");
	if (clone_flags & CLONE_THREAD)
		err = tb_require(TB_THREADING, "thread");
	else
		err = tb_require(TB_PROC, "fork");
	return !err && clone_flags & CLONE_INTO_CGROUP ? check_cgroup() : err;
}
