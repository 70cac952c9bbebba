// SPDX-License-Identifier: MIT
/* What a sandbox lacked, as far as a line of the log shows it. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threadbox.h>

#include "common/escape.h"
#include "common/output.h"
#include "events/cause.h"

/* A rule can grant a part of each of these promises. */
#define RULE_PROMISES \
	(THREADBOX_PROMISE_RPATH | THREADBOX_PROMISE_WPATH | THREADBOX_PROMISE_NET | \
	 THREADBOX_PROMISE_UNIX)

/* The line does not show the sandbox's rules, so the question goes to a policy that has none. */
static struct tb_answer ask_empty_policy(const struct event *event)
{
	struct threadbox_policy *policy = threadbox_policy_new("", NULL);
	char *path = event_full_path(event);
	const struct tb_use use = {
		.promise = event->promise,
		.needs_promise = event->needs_promise,
		.operation = event->operation,
		.path = path,
		.address = event->address,
	};
	struct tb_answer answer;

	if (!policy || tb_policy_ask(policy, &use, &answer) < 0)
		die("%s", threadbox_error());
	threadbox_policy_free(policy);
	free(path);
	return answer;
}

static void show_promise_or_rule(const struct event *event, const char *promise)
{
	struct tb_answer answer = ask_empty_policy(event);
	char *value = as_text(answer.value ?: "ADDRESS");

	/* A write rule on a temporary directory would open every other program's files there. */
	if (answer.tmp_cures)
		printf("needs tmp, %s or a rule", promise);
	else if (answer.rule)
		printf("needs %s or a rule, such as %s=%s", promise, answer.rule, value);
	else
		printf("needs %s or a rule", promise);
	free(value);
	free(answer.value);
}

/* A program that reads /etc/hosts is about to connect, so rpath alone would not get it far. */
static bool looks_up_name(const struct event *event)
{
	return event->promise == THREADBOX_PROMISE_RPATH && event->path && !event->device &&
	       tb_baseline_reads_with(THREADBOX_PROMISE_NET, event->path);
}

static void show_need(const struct event *event, const char *promise, bool names_peer)
{
	if (event->needs_promise || !(event->promise & RULE_PROMISES)) {
		printf("needs %s\n", promise);
		return;
	}
	show_promise_or_rule(event, promise);
	if (names_peer)
		printf("; if a block rule refuses it, only a connect rule helps");
	else if (looks_up_name(event))
		printf("; to reach a host by name, add net or a connect rule instead");
	putchar('\n');
}

/* A block rule can only be inferred, from a refusal that the promise should have prevented. */
void show_cause(const struct event *event)
{
	bool is_ip = event->promise == THREADBOX_PROMISE_NET;
	bool names_peer = event->address && strcmp(event->operation, "bind") &&
			  strcmp(event->operation, "listen");
	bool declared = event->declared & event->promise;
	char promise[TB_PROMISES_SIZE];

	tb_format_promises(event->promise, promise);
	if (declared && is_ip && event->needs_promise)
		puts("it has net, but a block rule limits that to TCP, MPTCP and UDP, or "
		     "--after-read took it away");
	else if (declared && names_peer)
		printf("it has %s, but a rule is against this, such as block\n", promise);
	else if (declared)
		printf("it has %s, but a rule is against this\n", promise);
	else
		show_need(event, promise, names_peer);
}
