// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - making access() agree with open()
 */

/*
 * The only hook that sees access() is also called for each name of every path on the machine. So it
 * serves the commands of a run alone, and its call is patched out while there is no run.
 *
 * The hook gets an inode, without the path that led to it. The answer guards nothing, so it is a
 * refusal only if open() is sure to refuse.
 */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/jump_label.h>
#include <linux/magic.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "asking.h"
#include "check.h"
#include "harmless.h"
#include "ipc.h"
#include "mounts.h"
#include "path_grants.h"
#include "process.h"

/* Patching interrupts every processor, so commands that follow each other share one patch. */
#define LINGER (5 * HZ)

static struct static_key_false *hook_is_called __ro_after_init;
static atomic_t runs;
static DEFINE_MUTEX(patching);

/* A directory counts as writable if something can be made in it. */
static bool grants_entries(const struct tb_paths *paths, const struct tb_query *query)
{
	const struct inode *inode = d_backing_inode(query->path->dentry);

	return paths->nodes &&
	       tb_grants_write(tb_paths_slot(paths, inode)->grants, query->conditions);
}

static bool may_write(const struct tb_layer *layer, struct tb_query *query)
{
	const struct tb_paths *paths = &layer->policy->paths;

	if (tb_promised(layer, TB_WPATH) || grants_entries(paths, query))
		return true;
	if (layer->baseline && (grants_entries(&layer->baseline->paths, query) ||
				tb_paths_match(&layer->baseline->paths, query) == TB_MATCH_GRANT))
		return true;
	return tb_paths_match_mounted(paths, query, TB_MATCH_GRANT) != TB_MATCH_NONE;
}

static enum tb_answer ask_access(const struct tb_layer *layer, struct tb_request *request)
{
	const struct inode *inode = d_backing_inode(request->path->dentry);
	const struct tb_paths *paths = &layer->policy->paths;
	struct tb_query query = {
		.path = request->path,
		.access = request->access,
		.conditions = layer->policy->reach,
		.since = layer->since,
	};
	enum tb_match match;

	/* Another of the file's names may lie beneath another rule. */
	if (!tb_enforces(layer) || (paths->nodes && !S_ISDIR(inode->i_mode) && inode->i_nlink > 1))
		return TB_EXEMPT;
	/* To be sure that nothing grants reading would take a search of the baseline's mounts. */
	if (request->access != TB_WRITE && !paths->guard_count)
		return TB_EXEMPT;
	match = tb_paths_match(paths, &query);
	if (match != TB_MATCH_HIDE &&
	    (match == TB_MATCH_GRANT || request->access != TB_WRITE || may_write(layer, &query)))
		return TB_EXEMPT;
	request->quiet_error = EACCES;
	return TB_QUIET;
}

static bool is_in_run(void)
{
	for (struct tb_layer *layer = tb_ceilings(tb_thread(current)->process); layer;
	     layer = layer->outer)
		if (layer->events)
			return true;
	return false;
}

static bool is_standard_stream(const struct inode *inode)
{
	for (int number = 0; number <= 2; number++) {
		CLASS(fd, stream)(number);

		if (!fd_empty(stream) && file_inode(fd_file(stream)) == inode)
			return true;
	}
	return false;
}

/* Clients ask about a socket before they connect, and a thread may name its siblings in /proc. */
static bool has_other_rules(const struct inode *inode)
{
	return inode->i_sb->s_flags & SB_NOUSER || inode->i_sb->s_magic == PROC_SUPER_MAGIC ||
	       tb_is_queue_fs(inode->i_sb) || S_ISSOCK(inode->i_mode) || S_ISLNK(inode->i_mode) ||
	       tb_is_open_to_all(inode) || is_standard_stream(inode);
}

static noinline int check_access(struct inode *inode, int mask)
{
	struct path path = {};
	struct tb_request request = {
		.promise = mask & MAY_WRITE ? TB_WPATH : TB_RPATH,
		.access = mask & MAY_WRITE ? TB_WRITE : S_ISDIR(inode->i_mode) ? TB_LIST : TB_READ,
		.operation = "access",
		.ask = ask_access,
		.path = &path,
		.probe = true,
	};
	int err;

	if (!(mask & (MAY_READ | MAY_WRITE)) || !tb_watched(request.promise) || !is_in_run() ||
	    tb_kernel_is_acting() || has_other_rules(inode))
		return 0;
	path.dentry = d_find_alias(inode);
	err = path.dentry ? tb_check(&request) : 0;
	dput(path.dentry);
	return err;
}

static int hook_inode_permission(struct inode *inode, int mask)
{
	return unlikely(mask & MAY_ACCESS) ? check_access(inode, mask) : 0;
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(inode_permission, hook_inode_permission),
};

static void patch(struct work_struct *unused)
{
	guard(mutex)(&patching);
	if (atomic_read(&runs))
		static_branch_enable(hook_is_called);
	else
		static_branch_disable(hook_is_called);
}

static DECLARE_DELAYED_WORK(patch_later, patch);

/**
 * tb_asking_hold() - turn the hook for access() on, as a run begins
 *
 * Context: May sleep.
 */
void tb_asking_hold(void)
{
	atomic_inc(&runs);
	patch(NULL);
}

/**
 * tb_asking_release() - undo tb_asking_hold(), in any context
 */
void tb_asking_release(void)
{
	if (atomic_dec_and_test(&runs))
		mod_delayed_work(system_long_wq, &patch_later, LINGER);
}

/**
 * tb_asking_init() - turn the hook for access() off until the first run
 */
void __init tb_asking_init(void)
{
	patch(NULL);
}

/* Each module's hook has a call of its own, and a key that turns that call on. */
void __init tb_add_asking_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
	for (int i = 0; i < MAX_LSM_COUNT; i++)
		if (hooks->scalls[i].hl == hooks)
			hook_is_called = hooks->scalls[i].active;
}
