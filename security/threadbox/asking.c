// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - making access() agree with open()
 */

/* This serves the commands of a run alone. Its answer guards nothing, and is no violation. */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>

#include "file_access.h"
#include "harmless.h"
#include "ipc.h"
#include "path_grants.h"

/* A directory counts as writable if something can be made in it. */
static bool grants_entries(const struct tb_policy *tier, const struct path *path, u32 conditions)
{
	return tier && tier->paths.nodes &&
	       tb_grants_write(tb_paths_slot(&tier->paths, d_backing_inode(path->dentry))->grants,
			       conditions);
}

static bool may_write(const struct tb_layer *layer, struct tb_request *request)
{
	return tb_ask_file(layer, request) <= TB_EXEMPT ||
	       grants_entries(layer->policy, request->path, layer->policy->reach) ||
	       grants_entries(layer->baseline, request->path, layer->policy->reach);
}

static enum tb_answer ask_access(const struct tb_layer *layer, struct tb_request *request)
{
	const struct tb_paths *paths = &layer->policy->paths;
	struct tb_query query = {
		.path = request->path,
		.access = request->access,
		.conditions = layer->policy->reach,
		.since = layer->since,
	};
	bool is_hidden = paths->guard_count && tb_paths_match(paths, &query) == TB_MATCH_HIDE;

	/* Programs ask whether they can read a file to learn whether it exists. */
	if (!tb_enforces(layer) ||
	    (!is_hidden && (request->access != TB_WRITE || may_write(layer, request))))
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

static int hook_path_access(const struct path *path, int mask)
{
	struct tb_request request = {
		.promise = mask & MAY_WRITE ? TB_WPATH : TB_RPATH,
		.access = mask & MAY_WRITE ? TB_WRITE : d_is_dir(path->dentry) ? TB_LIST : TB_READ,
		.operation = "access",
		.ask = ask_access,
		.path = path,
		.probe = true,
	};

	if (!(mask & (MAY_READ | MAY_WRITE)) || !tb_watched(request.promise) || !is_in_run() ||
	    has_other_rules(d_backing_inode(path->dentry)))
		return 0;
	return tb_check(&request);
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(path_access, hook_path_access),
};

void __init tb_add_asking_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
