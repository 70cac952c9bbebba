// SPDX-License-Identifier: MIT
/*
 * Making access(W_OK) agree with open(), as Landlock does not check it. The answer guards nothing,
 * so the call continues unless the file is sure to be refused.
 */

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ask/grants.h"
#include "file_calls/file_call.h"
#include "policy/tmp.h"

#define SYS_FACCESSAT2 439
/* The newer architectures have only faccessat(). */
#ifndef SYS_access
#define SYS_access (-1)
#endif

static bool lies_in(const struct tb_place *place, const char *directory)
{
	struct tb_route route = { .thread = gettid(), .start = AT_FDCWD };
	struct tb_place found;

	strncpy(route.path, directory, sizeof(route.path) - 1);
	if (tb_find_place(&route, TB_FOLLOW, &found) < 0)
		return false;
	tb_leave_place(&found);
	return tb_is_within(place->path, found.path);
}

static bool baseline_may_write(const struct tb_layer *layer, const struct tb_place *place)
{
	for (size_t i = 0; layer->baseline && i < layer->baseline->rules.path_count; i++) {
		const struct tb_path_rule *rule = &layer->baseline->rules.paths[i];

		if (rule->kind == THREADBOX_RULE_GRANT && rule->access & THREADBOX_ACCESS_WRITE &&
		    (!rule->when || rule->when & layer->reach) && lies_in(place, rule->path))
			return true;
	}
	return layer->reach & THREADBOX_PROMISE_UNIX && lies_in(place, "/dev/mqueue");
}

static bool tmp_may_write(const struct tb_layer *layer, const struct tb_place *place)
{
	const char *tmp = tb_policy_tmp(layer->policy);

	return tmp && (!strcmp(place->path, tmp) ||
		       (!strcmp(tmp, TB_SYSTEM_TMP) && !strcmp(place->path, TB_SECOND_TMP)));
}

static bool is_refused(struct tb_call *call, const struct tb_place *place)
{
	const struct tb_layer *layer = call->layers;
	const struct tb_path_rule *nearest = tb_nearest_rule(layer->policy, place->path);
	struct tb_request request = {
		.promise = THREADBOX_PROMISE_WPATH,
		.access = THREADBOX_ACCESS_WRITE,
		.place = place,
	};
	struct tb_survey survey;

	/* The cover of a hidden file is a device that would pass for /dev/null. */
	if (nearest && nearest->kind == THREADBOX_RULE_HIDE && layer->policy->has_covers &&
	    S_ISCHR(place->status.st_mode))
		return true;
	/* Clients ask about a socket before they connect, which is no write. */
	if (place->is_anonymous || S_ISSOCK(place->status.st_mode) ||
	    S_ISLNK(place->status.st_mode) || tb_is_open_to_all(call, place))
		return false;
	survey = tb_survey(layer->policy, place);
	return !survey.is_partial && survey.kind != THREADBOX_RULE_WRITE &&
	       tb_ask_file(layer, &request) > TB_EXEMPT && !tmp_may_write(layer, place) &&
	       !baseline_may_write(layer, place);
}

long tb_handle_access_call(struct tb_call *call)
{
	bool has_directory = call->number == SYS_faccessat || call->number == SYS_FACCESSAT2;
	int flags = call->number == SYS_FACCESSAT2 ? call->arguments[3] : 0;
	long result = TB_CONTINUE;
	struct tb_route route;
	struct tb_place place;

	if (!has_directory && call->number != SYS_access)
		return TB_NOT_HANDLED;
	if (tb_take_route(call, has_directory ? (int)call->arguments[0] : AT_FDCWD,
			  call->arguments[has_directory], &route) == 0 &&
	    (*route.path || flags & AT_EMPTY_PATH) &&
	    tb_find_place(&route, (flags & AT_SYMLINK_NOFOLLOW) ? 0 : TB_FOLLOW, &place) == 0) {
		if (is_refused(call, &place))
			result = -EACCES;
		tb_leave_place(&place);
	}
	tb_end_route(&route);
	return result;
}
