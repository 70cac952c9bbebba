// SPDX-License-Identifier: MIT
/*
 * Making names beside a rule by name. Landlock cannot refuse one name in a directory, so it gets no
 * right to make any, and the supervisor makes those that the rules allow. Letting a call continue
 * is therefore always safe. One thread answers all calls, so the sandbox cannot move a directory
 * between the verdict and the deed.
 */

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/lookup.h"
#include "file_calls/file_call.h"
#include "policy/names.h"

/* This bounds the races that are lost. */
#define ATTEMPTS_MAX 40
#define TRY_AGAIN (TB_NOT_HANDLED + 1)

static enum tb_verdict ask_by_survey(const struct tb_layer *layer, struct tb_request *request)
{
	struct tb_survey survey = tb_survey(layer->policy, request->place);

	if (request->place->is_anonymous || tb_is_guarded(&survey) ||
	    (survey.is_named && survey.is_beneath_write))
		return TB_REFUSED;
	if (survey.kind == THREADBOX_RULE_WRITE && !survey.is_partial)
		return TB_GRANTED;
	return tb_ask_file(layer, request);
}

/* Through a link, the name would lead to a directory that has no rule. */
static enum tb_verdict ask_symlink(const struct tb_layer *layer, struct tb_request *request)
{
	return tb_survey(layer->policy, request->place).is_on_way ? TB_REFUSED :
								    ask_by_survey(layer, request);
}

static bool has_guard_within(const struct tb_rules *rules, const char *path)
{
	for (size_t i = 0; i < rules->path_count; i++)
		if ((rules->paths[i].kind == THREADBOX_RULE_READ ||
		     rules->paths[i].kind == THREADBOX_RULE_HIDE) &&
		    !tb_is_idle(&rules->paths[i]) && tb_is_within(rules->paths[i].path, path))
			return true;
	return false;
}

static enum tb_verdict ask_source(const struct tb_layer *layer, struct tb_request *request)
{
	const struct tb_place *place = request->place;

	if (S_ISDIR(place->status.st_mode) &&
	    (has_guard_within(&layer->policy->rules, place->path) ||
	     has_guard_within(&layer->policy->names, place->path)))
		return TB_REFUSED;
	return ask_by_survey(layer, request);
}

/* Without an @operation, a refusal is not logged. */
static bool allows(struct file_call *file, const struct tb_place *place, const char *operation,
		   enum tb_verdict (*ask)(const struct tb_layer *, struct tb_request *))
{
	struct tb_request request = {
		.promise = THREADBOX_PROMISE_WPATH,
		.access = THREADBOX_ACCESS_WRITE,
		.operation = operation,
		.ask = ask,
		.place = place,
		.never_kills = true,
		.is_dry_run = !operation,
	};

	return tb_judge(file->call, &request) == 0;
}

static bool allows_reading(struct file_call *file, const struct tb_place *place)
{
	struct tb_request request = {
		.promise = THREADBOX_PROMISE_RPATH,
		.access = THREADBOX_ACCESS_READ,
		.ask = ask_by_survey,
		.place = place,
		.is_dry_run = true,
	};

	return tb_judge(file->call, &request) == 0;
}

/* This is for a use that was judged without being logged. */
static void report(struct file_call *file, const struct tb_place *place, uint32_t promise,
		   const char *operation)
{
	tb_observe(file->call, &(struct tb_request) { promise, operation, .place = place });
}

static bool ends_in_slash(const struct tb_route *route)
{
	return *route->path && strchr(route->path, '\0')[-1] == '/';
}

/*
 * What is missing now may be there by the time that a continued call runs, and Landlock would then
 * refuse it. So that error is given here, as is EEXIST.
 */
static long find(struct file_call *file, int index, enum tb_lookup lookup)
{
	int result = tb_find_place(&file->routes[index], lookup, &file->places[index]);

	if (result == 0 || result == -ENOENT || result == -ENOTDIR)
		return result;
	return tb_answer_unfound(file->call, result);
}

/* Only a thread with its own umask can take the caller's, which a default ACL must override. */
static long perform(struct file_call *file, const char *link_text)
{
	mode_t mask = file->call->status.umask, own = 0;
	bool has_own_mask = unshare(CLONE_FS) == 0;
	mode_t mode = file->value & ~(has_own_mask ? 0 : mask);
	long result;

	if (has_own_mask)
		own = umask(mask);
	if (file->action == OPEN)
		result = tb_open_for_caller(file, mode);
	else
		result = tb_change_names(file, mode, link_text) < 0 ? -errno : 0;
	if (has_own_mask)
		umask(own);
	return result;
}

static bool is_dangling_link(const struct file_call *file)
{
	const struct tb_place *place = &file->places[0];
	int target;

	if (file->flags & (O_NOFOLLOW | O_EXCL) || place->object < 0 ||
	    !S_ISLNK(place->status.st_mode))
		return false;
	target = tb_look_up(file->call->thread, place->parent, place->name, true);
	if (target >= 0)
		close(target);
	return target == -ENOENT;
}

static long open_entry(struct file_call *file)
{
	const struct tb_place *place = &file->places[0];
	long result = ends_in_slash(&file->routes[0]) ? TB_CONTINUE : find(file, 0, TB_ENTRY);

	if (result == 0 && is_dangling_link(file)) {
		tb_leave_places(file);
		result = find(file, 0, TB_ENTRY | TB_FOLLOW);
	}
	if (result)
		return result;
	if (place->object < 0) {
		if (!allows(file, place, "create", ask_by_survey))
			return TB_CONTINUE;
		result = perform(file, NULL);
		return result == -EEXIST && !(file->flags & O_EXCL) ? TRY_AGAIN : result;
	}
	if (file->flags & O_EXCL)
		return -EEXIST;
	/* A file that exists is opened here too, as it could be gone before the call went on. */
	if (!S_ISREG(place->status.st_mode) || !tb_is_stored(place) ||
	    !allows(file, place, NULL, ask_by_survey) || !allows_reading(file, place))
		return TB_NOT_HANDLED;
	if (file->flags & (O_ACCMODE | O_TRUNC))
		report(file, place, THREADBOX_PROMISE_WPATH, "write");
	if ((file->flags & O_ACCMODE) != O_WRONLY && !(file->flags & O_TRUNC))
		report(file, place, THREADBOX_PROMISE_RPATH, "read");
	return perform(file, NULL);
}

static long make_node(struct file_call *file)
{
	const struct tb_place *place = &file->places[0];
	bool links = file->action == SYMLINK;
	const char *operation = links ? "symlink" : file->action == MKDIR ? "mkdir" : "create";
	long result = find(file, 0, TB_ENTRY);
	char text[PATH_MAX];

	if (result || place->object >= 0)
		return result ?: -EEXIST;
	if ((file->action != MKDIR && ends_in_slash(&file->routes[0])) ||
	    (links && tb_copy_string(file->call, text, file->call->arguments[0], PATH_MAX) < 0) ||
	    !allows(file, place, operation, links ? ask_symlink : ask_by_survey))
		return TB_CONTINUE;
	return perform(file, text);
}

static bool have_one_parent(const struct tb_place *a, const struct tb_place *b)
{
	size_t length = strrchr(a->path, '/') + 1 - a->path;

	return !strncmp(a->path, b->path, length) && !strchr(b->path + length, '/');
}

/* A directory brings names with it that nobody has judged. */
static bool changes_matches(const struct threadbox_policy *policy, const struct tb_place *from,
			    const struct tb_place *to)
{
	struct tb_survey before = tb_survey(policy, from), after = tb_survey(policy, to);

	if (!S_ISDIR(from->status.st_mode))
		return after.is_on_way;
	/* Without mounts, a match is guarded only by the rights that its directories lack. */
	return before.is_on_way || after.is_on_way || before.scope != after.scope ||
	       (before.scope && !policy->has_covers && !have_one_parent(from, to));
}

/* EXDEV makes mv and its like copy instead, one judged name at a time. */
static long judge_move(struct file_call *file, const struct tb_place *from,
		       const struct tb_place *to)
{
	bool links = file->action == LINK;

	if (!allows(file, to, links ? "link" : "rename", ask_by_survey))
		return TB_CONTINUE;
	if (!allows(file, from, links ? NULL : "rename", ask_source))
		return links ? -EXDEV : TB_CONTINUE;
	if (!allows_reading(file, from))
		return -EXDEV;
	if (links)
		report(file, from, THREADBOX_PROMISE_WPATH, "link");
	if (!S_ISDIR(from->status.st_mode) && !S_ISLNK(from->status.st_mode))
		return 0;
	for (const struct tb_layer *layer = file->call->layers; layer; layer = layer->outer)
		if (tb_enforces(layer) && changes_matches(layer->policy, from, to))
			return -EXDEV;
	return 0;
}

static long move_entry(struct file_call *file)
{
	const struct tb_place *from = &file->places[0], *to = &file->places[1];
	bool links = file->action == LINK, exchanges = !links && file->flags & RENAME_EXCHANGE;
	enum tb_lookup lookup = (file->flags & AT_SYMLINK_FOLLOW) ? TB_FOLLOW : 0;
	long result = find(file, 0, links ? lookup : TB_ENTRY) ?: find(file, 1, TB_ENTRY);

	if (result)
		return result;
	if (from->object < 0 || (exchanges && to->object < 0))
		return -ENOENT;
	if (to->object >= 0 && (links || file->flags == RENAME_NOREPLACE))
		return -EEXIST;
	if (!S_ISDIR(from->status.st_mode) &&
	    (ends_in_slash(&file->routes[0]) || ends_in_slash(&file->routes[1])))
		return TB_CONTINUE;
	result = judge_move(file, from, to);
	if (result == 0 && exchanges)
		result = judge_move(file, to, from);
	return result ?: perform(file, NULL);
}

static bool makes_entry(const struct file_call *file)
{
	switch (file->action) {
	case OPEN:
		return (file->flags & (O_CREAT | O_DIRECTORY)) == O_CREAT;
	case MKNOD:
		return !(file->value & S_IFMT) || S_ISREG(file->value) || S_ISFIFO(file->value);
	case LINK:
		return !(file->flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH));
	default:
		return file->action == MKDIR || file->action == SYMLINK || file->action == RENAME;
	}
}

/* The supervisor does not know the Landlock rules of a sandbox that a caller has added. */
static bool has_inner_sandbox(struct tb_call *call)
{
	struct tb_sandbox *sandbox = call->sandbox;

	if (!sandbox->has_inner_rules || call->status.filters == sandbox->filters)
		return false;
	if (!sandbox->has_told_of_inner_rules)
		tb_log_note(call, "a sandbox inside this one cannot make files, because "
			    "the supervisor makes them all beside a rule by name: drop the hide "
			    "and read rules on missing paths and patterns beneath a write rule");
	sandbox->has_told_of_inner_rules = true;
	return true;
}

long tb_make_entry(struct file_call *file)
{
	long result = TRY_AGAIN;

	if (!makes_entry(file) || tb_act_as_caller(file->call) < 0 || has_inner_sandbox(file->call))
		return TB_NOT_HANDLED;
	for (int attempt = 0; result == TRY_AGAIN && attempt < ATTEMPTS_MAX; attempt++) {
		if (file->action == OPEN)
			result = open_entry(file);
		else if (file->action == RENAME || file->action == LINK)
			result = move_entry(file);
		else
			result = make_node(file);
		tb_leave_places(file);
	}
	return result == TRY_AGAIN ? -ELOOP : result;
}
