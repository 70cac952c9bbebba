// SPDX-License-Identifier: MIT
/* How one layer answers for a file or an address. */

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/socket.h>

#include "address/match.h"
#include "ask/grants.h"
#include "policy/tmp.h"
#include "supervisor/verdict.h"

#define DNS_PORT 53

/* Rules are matched by path, so one that grants must still lead to the object that it named. */
static bool is_in_place(const struct tb_path_rule *rule)
{
	struct stat status;

	return stat(rule->path, &status) == 0 && status.st_dev == rule->device &&
	       status.st_ino == rule->inode;
}

static bool is_newer(int start, const char *path, int64_t began)
{
	struct statx status;

	return statx(start, path, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) == 0 &&
	       status.stx_mask & STATX_BTIME && !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
	       status.stx_btime.tv_sec * INT64_C(1000000000) + status.stx_btime.tv_nsec >= began;
}

/* The file must be new or missing, and every directory between it and @top must be new too. */
static bool is_temporary(const struct tb_place *place, const char *top, int64_t began)
{
	size_t top_length = strlen(top);
	char path[PATH_MAX], *slash;

	if (!tb_is_within(place->path, top) || !strcmp(place->path, top) ||
	    (place->object >= 0 && !is_newer(place->object, "", began)))
		return false;
	strcpy(path, place->path);
	while ((slash = strrchr(path, '/')) > path + top_length) {
		*slash = '\0';
		if (!is_newer(AT_FDCWD, path, began))
			return false;
	}
	return true;
}

static bool tmp_grants(const struct tb_layer *layer, const struct tb_place *place)
{
	const struct tb_path_rule *rule = tb_find_tmp_rule(&layer->policy->rules);

	if (!rule)
		return false;
	return (is_temporary(place, rule->path, *layer->began) && is_in_place(rule)) ||
	       (!strcmp(rule->path, TB_SYSTEM_TMP) &&
		is_temporary(place, TB_SECOND_TMP, *layer->began));
}

static bool baseline_covers(const struct tb_layer *layer, const struct tb_path_rule *rule,
			    const struct tb_request *request)
{
	const struct tb_place *place = request->place;
	const char *name;

	if (!(rule->access & request->access) || !tb_is_within(place->path, rule->path))
		return false;
	name = strrchr(place->path, '/');
	if (rule->flags & THREADBOX_PATH_SHALLOW &&
	    name != place->path + (rule->path[1] ? strlen(rule->path) : 0))
		return false;
	if (rule->flags & THREADBOX_PATH_NEWER)
		return place->object >= 0 && is_newer(place->object, "", *layer->began);
	return !rule->pattern || !fnmatch(rule->pattern, name + 1, 0);
}

/* Returns the baseline's rule for the file under these @promises. One that grants comes first. */
static const struct tb_path_rule *baseline_rule(const struct tb_layer *layer,
						const struct tb_request *request, uint32_t promises)
{
	const struct tb_rules *rules = &layer->baseline->rules;
	const struct tb_path_rule *quiet = NULL;

	for (size_t i = 0; i < rules->path_count; i++) {
		const struct tb_path_rule *rule = &rules->paths[i];

		if ((rule->when && !(rule->when & promises)) ||
		    !baseline_covers(layer, rule, request))
			continue;
		if (rule->kind == THREADBOX_RULE_GRANT)
			return rule;
		quiet = rule;
	}
	return quiet;
}

static enum tb_verdict ask_baseline_file(const struct tb_layer *layer, struct tb_request *request)
{
	const struct tb_path_rule *rule = baseline_rule(layer, request, layer->reach);

	if (rule && rule->kind == THREADBOX_RULE_QUIET) {
		request->quiet_error = rule->error;
		return TB_QUIET;
	}
	if (rule) {
		/*
		 * Landlock's rule is on the file that had this name, which may have been replaced.
		 */
		request->is_beyond_landlock |= tb_enforces(layer) && rule->pattern &&
					       rule->flags & THREADBOX_PATH_SHALLOW &&
					       request->access == THREADBOX_ACCESS_READ;
		return TB_EXEMPT;
	}
	/* A learner has yet to settle on the promises that the baseline depends on. */
	rule = tb_enforces(layer) ? NULL : baseline_rule(layer, request, THREADBOX_PROMISE_ALL);
	if (rule && rule->kind == THREADBOX_RULE_GRANT)
		request->unless = rule->when;
	return TB_REFUSED;
}

static enum tb_verdict ask_baseline_address(const struct tb_layer *layer,
					    struct tb_request *request)
{
	const struct tb_rules *rules = &layer->baseline->rules;

	for (size_t i = 0; i < rules->address_count; i++) {
		const struct threadbox_address_rule *rule = &rules->addresses[i].match;

		if (!(rule->access & request->access) ||
		    tb_match_length(rule, request->address) < 0)
			continue;
		request->quiet_error = ECONNREFUSED;
		return rule->kind == THREADBOX_RULE_GRANT ? TB_EXEMPT : TB_QUIET;
	}
	return TB_REFUSED;
}

/* Complain mode asks even about what is @granted: what the baseline covers uses no promise. */
static enum tb_verdict ask_baseline(const struct tb_layer *layer, struct tb_request *request,
				   bool granted)
{
	enum tb_verdict answer = TB_REFUSED;

	if (layer->baseline && !(granted && tb_enforces(layer))) {
		if (request->place)
			answer = ask_baseline_file(layer, request);
		if (answer == TB_REFUSED && request->address)
			answer = ask_baseline_address(layer, request);
	}
	return answer == TB_REFUSED && granted ? TB_GRANTED : answer;
}

static bool is_hidden(const struct tb_layer *layer, const struct tb_place *place)
{
	const struct tb_path_rule *nearest = tb_nearest_rule(layer->policy, place->path);

	return nearest && nearest->kind == THREADBOX_RULE_HIDE;
}

enum tb_verdict tb_ask_file(const struct tb_layer *layer, struct tb_request *request)
{
	const struct tb_rules *rules = &layer->policy->rules;
	const struct tb_place *place = request->place;
	const struct tb_path_rule *nearest = tb_nearest_rule(layer->policy, place->path);
	bool granted = layer->policy->promises & request->promise;
	bool writes = request->access == THREADBOX_ACCESS_WRITE;

	if (place->is_anonymous)
		return TB_EXEMPT;
	if (nearest && nearest->kind == THREADBOX_RULE_HIDE)
		return TB_REFUSED;
	if (!granted && nearest && (!writes || nearest->kind == THREADBOX_RULE_WRITE))
		granted = is_in_place(nearest);
	if (!granted && !writes && place->object >= 0 && S_ISREG(place->status.st_mode) &&
	    place->status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH))
		granted = tb_grants_path(rules, THREADBOX_ACCESS_EXECUTE, place->path);
	if (!granted && !(nearest && nearest->pattern) && tmp_grants(layer, place))
		granted = request->is_beyond_landlock = true;
	return ask_baseline(layer, request, granted);
}

/* Unlike other rules, execute limits its promise instead of standing for it. */
enum tb_verdict tb_ask_program(const struct tb_layer *layer, struct tb_request *request)
{
	const struct threadbox_policy *policy = layer->policy;

	if (!(policy->promises & THREADBOX_PROMISE_PROC) || is_hidden(layer, request->place))
		return TB_REFUSED;
	if (tb_policy_has_execute_rule(policy) &&
	    !tb_grants_path(&policy->rules, THREADBOX_ACCESS_EXECUTE, request->place->path))
		return TB_REFUSED;
	return TB_GRANTED;
}

/* A block rule could not follow a use that is beyond rules, so it takes that use away. */
static bool is_promised(const struct tb_layer *layer, const struct tb_request *request)
{
	return layer->policy->promises & request->promise &&
	       !(request->needs_promise && layer->policy->blocks & request->promise);
}

static bool has_rules(const struct tb_layer *layer, const struct tb_request *request)
{
	return layer->reach & request->promise && !request->needs_promise;
}

enum tb_verdict tb_ask_socket(const struct tb_layer *layer, struct tb_request *request)
{
	return is_promised(layer, request) || has_rules(layer, request) ? TB_GRANTED : TB_REFUSED;
}

enum tb_verdict tb_ask_address(const struct tb_layer *layer, struct tb_request *request)
{
	const struct threadbox_policy *policy = layer->policy;
	const struct tb_place *place = request->place;
	bool connects = request->access == THREADBOX_ACCESS_CONNECT;
	bool granted = is_promised(layer, request);

	if (request->needs_promise)
		return granted ? TB_GRANTED : TB_REFUSED;
	if (place) {
		if (is_hidden(layer, place) ||
		    (connects && tb_find_path_block(&policy->rules, place->path).value))
			return TB_REFUSED;
		granted = granted || tb_grants_path(&policy->rules, request->access, place->path);
	} else if (request->address->family == AF_UNIX && request->address->address[0]) {
		/* No socket has that path, so the call is going to fail. */
		if (!granted && has_rules(layer, request))
			return TB_EXEMPT;
	} else {
		if (connects && policy->blocks &&
		    tb_find_host_block(policy, request->address).value)
			return TB_REFUSED;
		granted = granted || tb_grants_host(policy, request->access, request->address);
	}
	return ask_baseline(layer, request, granted);
}

/* A @port of 0 stands for any. */
static bool names_port(const struct tb_rules *rules, uint32_t access, uint16_t port)
{
	for (size_t i = 0; i < rules->address_count; i++) {
		const struct threadbox_address_rule *rule = &rules->addresses[i].match;

		if (rule->kind == THREADBOX_RULE_GRANT && rule->family != AF_UNIX &&
		    rule->access & access && (!port || tb_covers_port(rule, port)))
			return true;
	}
	return false;
}

/*
 * getaddrinfo() sorts its results by connecting to each, at the port that the program is about to
 * use. A server that looks its own name up may try the name servers, and does without them.
 */
enum tb_verdict tb_ask_datagram_peer(const struct tb_layer *layer, struct tb_request *request)
{
	const struct tb_rules *rules = &layer->policy->rules;
	enum tb_verdict answer = tb_ask_address(layer, request);
	uint16_t port = request->address->port;

	if (answer != TB_REFUSED || !tb_enforces(layer))
		return answer;
	if (names_port(rules, THREADBOX_ACCESS_CONNECT | THREADBOX_ACCESS_BIND, port) ||
	    (layer->policy->promises & THREADBOX_PROMISE_NET && !request->needs_promise) ||
	    (port == DNS_PORT && names_port(rules, THREADBOX_ACCESS_BIND, 0)))
		return TB_QUIET;
	return TB_REFUSED;
}
