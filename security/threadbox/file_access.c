// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - how a layer answers for a file
 */

#include <linux/fs.h>

#include "file_access.h"
#include "mounts.h"
#include "path_grants.h"
#include "path_names.h"
#include "path_patterns.h"
#include "taint.h"

/* Only a baseline has rules by name, and they are asked last because they cost the most. */
static enum tb_match match_rules(const struct tb_paths *paths, struct tb_query *query)
{
	enum tb_match match = tb_paths_match(paths, query);

	return match == TB_MATCH_NONE && paths->names ? tb_names_match(paths, query) : match;
}

/* @tier is the layer's policy or its baseline. */
static enum tb_match match_path(const struct tb_layer *layer, const struct tb_policy *tier,
				struct tb_request *request)
{
	struct tb_query query = {
		.path = request->path,
		.access = request->access,
		.conditions = (layer->policy->reach & ~atomic_read(&layer->lost)) |
			      tb_thread(current)->collecting,
		.since = layer->since,
	};
	enum tb_match match = match_rules(&tier->paths, &query);

	if (match == TB_MATCH_QUIET)
		request->quiet_error = query.grant->error;
	return match;
}

/* A learner has yet to settle on the promises that the baseline depends on. */
static u32 would_cover_with(const struct tb_layer *layer, const struct tb_request *request)
{
	struct tb_query query = {
		.path = request->path,
		.access = request->access,
		.conditions = THREADBOX_PROMISE_ALL,
		.since = layer->since,
	};

	if (match_rules(&layer->baseline->paths, &query) != TB_MATCH_GRANT || !query.grant)
		return 0;
	return query.grant->when & THREADBOX_PROMISE_ALL;
}

/**
 * tb_ask_baseline() - give the last word on a request that a layer's policy has answered
 * @layer: The layer.
 * @request: The request.
 * @granted: Its policy allows the request.
 *
 * Context: Sleeps only if @request has a path.
 * Return: The layer's answer.
 */
enum tb_answer tb_ask_baseline(const struct tb_layer *layer, struct tb_request *request,
			       bool granted)
{
	enum tb_match match = TB_MATCH_NONE;

	granted &= !tb_has_lost(layer, request->promise);
	/* Complain mode asks even so: what the baseline covers is no use of a promise. */
	if (!layer->baseline || (granted && tb_enforces(layer)))
		return granted ? TB_GRANTED : TB_REFUSED;
	if (request->path)
		match = match_path(layer, layer->baseline, request);
	if (match == TB_MATCH_NONE && request->address) {
		match = tb_match_address(layer->baseline, request);
		if (match == TB_MATCH_QUIET)
			request->quiet_error = ECONNREFUSED;
	}
	if (match == TB_MATCH_GRANT)
		return TB_EXEMPT;
	if (match == TB_MATCH_QUIET)
		return TB_QUIET;
	if (request->path && !tb_enforces(layer))
		request->unless = would_cover_with(layer, request);
	return granted ? TB_GRANTED : TB_REFUSED;
}

/* Which of its mounts the thread went through is unknown, so "hide" can only refuse quietly. */
static noinline enum tb_answer ask_without_mount(const struct tb_layer *layer,
						 struct tb_request *request)
{
	const struct tb_paths *paths = &layer->policy->paths;
	struct tb_query query = {
		.path = request->path,
		.access = request->access,
		.since = layer->since,
	};
	bool hidden = paths->guard_count && tb_paths_match_mounted(paths, &query, TB_MATCH_HIDE);
	enum tb_answer answer;

	if (tb_promised(layer, request->promise))
		return hidden ? TB_QUIET : tb_ask_baseline(layer, request, true);
	answer = hidden ? TB_REFUSED : tb_ask_baseline(layer, request, false);
	if (answer != TB_REFUSED)
		return answer;
	if (tb_paths_match_mounted(paths, &query, TB_MATCH_GRANT) == TB_MATCH_GRANT)
		return TB_GRANTED;
	return TB_REFUSED;
}

/**
 * tb_ask_file() - answer a request for one access to a file
 * @layer: The layer that is asked.
 * @request: It has a path.
 *
 * Context: May sleep.
 * Return: The layer's answer.
 */
enum tb_answer tb_ask_file(const struct tb_layer *layer, struct tb_request *request)
{
	bool promised = tb_promised(layer, request->promise);
	enum tb_match match = TB_MATCH_NONE;

	if (!promised || layer->policy->paths.guard_count)
		match = match_path(layer, layer->policy, request);
	if (match == TB_MATCH_HIDE)
		return TB_REFUSED;
	if (match == TB_MATCH_GRANT && tb_enforces(layer) && !tb_has_lost(layer, request->promise))
		return TB_GRANTED;
	if (match == TB_MATCH_NONE && !request->path->mnt)
		return ask_without_mount(layer, request);
	return tb_ask_baseline(layer, request, promised || match == TB_MATCH_GRANT);
}

/**
 * tb_ask_program() - answer a request to run a program
 * @layer: The layer that is asked.
 * @request: It has a path.
 *
 * Unlike other rules, "execute" limits its promise instead of standing for it.
 *
 * Context: May sleep.
 * Return: The layer's answer.
 */
enum tb_answer tb_ask_program(const struct tb_layer *layer, struct tb_request *request)
{
	enum tb_match match = match_path(layer, layer->policy, request);

	if (!tb_promised(layer, TB_PROC) || match == TB_MATCH_HIDE)
		return TB_REFUSED;
	if (layer->policy->paths.granted & TB_EXECUTE && match != TB_MATCH_GRANT)
		return TB_REFUSED;
	return TB_GRANTED;
}

/**
 * tb_ask_interpreter() - answer a request to load a program or its interpreter
 * @layer: The layer that is asked.
 * @request: It has a path.
 *
 * An interpreter comes with the program that names it, unless it is hidden.
 *
 * Context: May sleep.
 * Return: The layer's answer.
 */
enum tb_answer tb_ask_interpreter(const struct tb_layer *layer, struct tb_request *request)
{
	enum tb_match match = match_path(layer, layer->policy, request);

	return match == TB_MATCH_HIDE ? TB_REFUSED : TB_EXEMPT;
}

/**
 * tb_ask_symlink() - answer a request to make a symbolic link
 * @layer: The layer that is asked.
 * @request: It has a path.
 *
 * Through a link, a name that a pattern spells out would lead to a directory without that rule.
 *
 * Context: May sleep.
 * Return: The layer's answer.
 */
enum tb_answer tb_ask_symlink(const struct tb_layer *layer, struct tb_request *request)
{
	if (tb_patterns_lead_through(&layer->policy->paths, request->path))
		return TB_REFUSED;
	return tb_ask_file(layer, request);
}

/**
 * tb_ask_rmdir() - answer a request to remove a directory
 * @layer: The layer that is asked.
 * @request: It has a path.
 *
 * A pattern follows its directory, and would not hold in a new one with the same path.
 *
 * Context: May sleep.
 * Return: The layer's answer.
 */
enum tb_answer tb_ask_rmdir(const struct tb_layer *layer, struct tb_request *request)
{
	const struct tb_paths *paths = &layer->policy->paths;

	if (paths->has_patterns &&
	    tb_patterns_guard(paths, tb_paths_slot(paths, d_backing_inode(request->path->dentry))))
		return TB_REFUSED;
	return tb_ask_file(layer, request);
}

static bool allows(const struct tb_layer *layer, u32 promise, u32 access, const struct path *path)
{
	struct tb_request request = { .promise = promise, .access = access, .path = path };

	return tb_ask_file(layer, &request) <= TB_EXEMPT;
}

static const struct tb_grant *contents_grant(const struct tb_layer *layer, const struct path *dir)
{
	struct tb_query query = {
		.path = dir,
		.access = TB_READ,
		.conditions = layer->policy->reach,
		.for_contents = true,
	};

	if (match_rules(&layer->baseline->paths, &query) != TB_MATCH_GRANT)
		return NULL;
	return query.grant;
}

/* The baseline reads files by their names, which a directory's move does not show. */
static bool gains_for_contents(const struct tb_layer *layer, const struct path *from,
			       const struct path *to)
{
	const struct tb_grant *grant;

	if (!layer->baseline || !d_is_dir(from->dentry))
		return false;
	grant = contents_grant(layer, to);
	return (grant && grant != contents_grant(layer, from)) ||
	       tb_names_lie_beneath(&layer->baseline->paths, to);
}

static bool gains_reading(const struct tb_layer *layer, const struct path *from,
			  const struct path *to)
{
	struct tb_request run = { .access = TB_EXECUTE, .path = to };

	/* Under an "execute" rule, a file is one chmod away from being readable. */
	return (allows(layer, TB_RPATH, TB_READ, to) || gains_for_contents(layer, from, to) ||
		match_path(layer, layer->policy, &run) == TB_MATCH_GRANT) &&
	       !allows(layer, TB_RPATH, TB_READ, from);
}

static bool gains_connecting(const struct tb_layer *layer, const struct path *from,
			     const struct path *to)
{
	return (d_is_dir(from->dentry) || S_ISSOCK(d_inode(from->dentry)->i_mode)) &&
	       allows(layer, TB_UNIX, TB_CONNECT, to) && !allows(layer, TB_UNIX, TB_CONNECT, from);
}

/* A directory brings names with it that no hook has judged. */
static bool evades_patterns(const struct tb_paths *paths, const struct path *from,
			    const struct path *to)
{
	if (d_is_symlink(from->dentry))
		return tb_patterns_lead_through(paths, to);
	return d_is_dir(from->dentry) && tb_patterns_differ(paths, from, to);
}

/* EXDEV makes mv and its like copy instead, which takes the right to read. */
static enum tb_answer ask_gain(const struct tb_layer *layer, struct tb_request *request)
{
	if (!gains_reading(layer, request->path, request->new_path) &&
	    !gains_connecting(layer, request->path, request->new_path) &&
	    !evades_patterns(&layer->policy->paths, request->path, request->new_path))
		return TB_EXEMPT;
	request->quiet_error = EXDEV;
	return TB_QUIET;
}

/* A second name in a writable place would let the file be written. */
static enum tb_answer ask_link_source(const struct tb_layer *layer, struct tb_request *request)
{
	enum tb_answer answer = tb_ask_file(layer, request);

	if (answer != TB_REFUSED || !tb_enforces(layer) ||
	    !allows(layer, TB_RPATH, TB_READ, request->path))
		return answer;
	request->quiet_error = EXDEV;
	return TB_QUIET;
}

/* If a guard could be moved, the next policy made from the same paths would miss it. */
static enum tb_answer ask_rename_source(const struct tb_layer *layer, struct tb_request *request)
{
	if (d_is_dir(request->path->dentry) &&
	    tb_paths_guard_within(&layer->policy->paths, request->path->dentry))
		return TB_REFUSED;
	return tb_ask_file(layer, request);
}

static int check_move(const char *operation, tb_ask_t *ask_source, const struct path *from,
		      const struct path *to)
{
	struct tb_request request = {
		.promise = TB_WPATH,
		.access = TB_WRITE,
		.operation = operation,
		.ask = tb_ask_file,
		.path = to,
	};
	int err = tb_check(&request);

	if (err)
		return err;
	request.path = from;
	request.ask = ask_source;
	err = tb_check(&request);
	if (err)
		return err;
	request.new_path = to;
	request.ask = ask_gain;
	err = tb_check(&request);
	/* Under its new name, the file could be read unseen. */
	if (!err)
		tb_taint(from);
	return err;
}

/**
 * tb_check_link() - judge giving a file a second name
 * @from: The file.
 * @to: The new name.
 *
 * Context: May sleep.
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check_link(const struct path *from, const struct path *to)
{
	return check_move("link", ask_link_source, from, to);
}

/**
 * tb_check_rename() - judge moving a file or directory
 * @from: Where it is.
 * @to: Where it is to go.
 * @exchange: What is at @to is to go to @from.
 *
 * Context: May sleep.
 * Return: 0 if it may go ahead, or a negative errno.
 */
int tb_check_rename(const struct path *from, const struct path *to, bool exchange)
{
	int err = check_move("rename", ask_rename_source, from, to);

	return err || !exchange ? err : check_move("rename", ask_rename_source, to, from);
}
