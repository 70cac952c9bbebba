// SPDX-License-Identifier: MIT
/* The flags of tbctl run that would have allowed an operation. */

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "cure.h"
#include "output.h"
#include "paths.h"
#include "policy.h"
#include "promises.h"
#include "text.h"

#define SOCKET_PROMISES (THREADBOX_PROMISE_NET | THREADBOX_PROMISE_UNIX)

/* @operations has a blank before and after each word. */
static bool is_among(const struct event *event, const char *operations)
{
	char word[32];

	snprintf(word, sizeof(word), " %s ", event->operation ?: "?");
	return strstr(operations, word);
}

static char *flag_with(const char *flag, const char *value)
{
	char *word = as_shell_word(value), *text = formatted("%s %s", flag, word);

	free(word);
	return text;
}

/* The nearest rule above a file decides. */
static const char *hidden_by(const struct tb_rules *rules, const char *path)
{
	const struct tb_path_rule *nearest = NULL;

	for (size_t i = 0; i < rules->path_count; i++) {
		const struct tb_path_rule *rule = &rules->paths[i];

		if (rule->kind != THREADBOX_RULE_GRANT && rule->kind != THREADBOX_RULE_TAINT &&
		    tb_is_within(path, rule->path) &&
		    (!nearest || strlen(rule->path) > strlen(nearest->path)))
			nearest = rule;
	}
	return nearest && nearest->kind == THREADBOX_RULE_HIDE ? nearest->path : NULL;
}

/* Changes @path. */
static char *file_flag(const struct event *event, char *path)
{
	if (event->promise == THREADBOX_PROMISE_RPATH)
		return flag_with("--read", path);
	if (event->promise == THREADBOX_PROMISE_PROC)
		return flag_with(event->declared & event->promise ? "--execute" :
								    "-p proc --execute", path);
	if (is_among(event, " create mkdir symlink link rename unlink rmdir bind "))
		path = dirname(path);
	return flag_with("--write", path);
}

static char *socket_flag(const struct event *event, const char *path)
{
	bool listens = is_among(event, " bind listen ");
	char *address, *flag, *port;

	if (!listens && !is_among(event, " connect send "))
		return NULL;
	if (!path && !event->address)
		return NULL;
	address = path ? formatted("unix:%s", path) : formatted("%s", event->address);
	port = strrchr(address, ':');
	if (event->promise == THREADBOX_PROMISE_NET && port && tb_is(port, ":0"))
		port[1] = '*';
	flag = flag_with(listens ? "--bind" : "--connect", address);
	free(address);
	return flag;
}

static char *narrow_flag(const struct event *event, char *path)
{
	if (event->needs_promise)
		return NULL;
	if (!(event->promise & SOCKET_PROMISES))
		return path ? file_flag(event, path) : NULL;
	if (is_among(event, " socket "))
		return formatted("--connect or --bind with the address");
	return socket_flag(event, path);
}

/* A policy cannot have both a promise and the rules that are its narrow form. */
static bool has_rules_for(const struct threadbox_policy *policy, uint32_t promise)
{
	struct threadbox_policy wider = { .promises = policy->promises | promise };

	wider.rules = policy->rules;
	return tb_policy_check(&wider) < 0;
}

static char *offer(const struct event *event, const struct threadbox_policy *policy, char *path)
{
	char *flag = narrow_flag(event, path), *text, promise[TB_PROMISES_SIZE];
	bool promised = event->promise & policy->promises;

	if (promised && !flag)
		return formatted("the policy's rules forbid it, and no flag can allow it");
	if (promised)
		text = formatted("to allow it, add %s", flag);
	else
		text = formatted("to allow it, add %s%s-p %s%s", flag ?: "", flag ? " or " : "",
				 tb_format_promises(event->promise, promise),
				 has_rules_for(policy, event->promise) ?
					 " in place of its rules" : "");
	free(flag);
	return text;
}

char *cure_for(const struct event *event, const struct threadbox_policy *policy)
{
	const char *hidden;
	char *path, *text;

	if (!event->promise)
		return formatted("no sandbox allows that: no promise or flag can help");
	path = event->path ? event_full_path(event) : NULL;
	hidden = path ? hidden_by(&policy->rules, path) : NULL;
	if (hidden)
		text = flag_with("no promise opens what is hidden: to allow it, drop --hide",
				 hidden);
	else
		text = offer(event, policy, path);
	free(path);
	return text;
}
