// SPDX-License-Identifier: MIT
/* Telling the user of tbctl run what was refused, and what would allow it. */

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/output.h"
#include "launch/advice.h"
#include "launch/cure.h"

static bool detail_is(const char *detail, const char *value)
{
	return detail && !strcmp(detail, value);
}

/*
 * Returns whether @event comes from this run's policy. The layer alone does not tell, because the
 * layer of an outer tbctl is called "run" too.
 */
static bool is_ours(const struct event *event, const struct threadbox_policy *policy)
{
	return detail_is(event->layer, "run") && event->declared == tb_policy_promises(policy) &&
	       detail_is(event->mode, tb_mode_name(tb_policy_mode(policy))) &&
	       (!event->named || detail_is(event->name, threadbox_policy_name(policy)));
}

static void blame_other_sandbox(const struct event *event)
{
	const char *place = "inside the command";
	struct threadbox_sandbox around;

	if (threadbox_current(&around) > 0)
		place = detail_is(event->name, around.name) ? "outside tbctl" :
							"inside the command or outside tbctl";
	say("  that is the sandbox \"%s\", %s: no flag here can allow it",
	    event->name ?: "", place);
}

static char *describe(const struct event *event, const struct threadbox_policy *policy)
{
	const char *verdict = event->kind == EVENT_DENIED ? "was refused" : "would be refused";
	char *action = event_describe(event), *text, promise[TB_PROMISES_SIZE];
	const char *who = event->comm ?: "the command";

	if (!event->promise || event->promise & event->declared ||
	    (is_ours(event, policy) && is_blocked(event, policy)))
		text = formatted("%s %s: %s", who, verdict, action);
	else
		text = formatted("%s %s: %s (no %s promise)", who, verdict, action,
				 tb_format_promises(event->promise, promise));
	free(action);
	return text;
}

static bool was_given(const struct advice *advice, const char *text)
{
	for (size_t i = 0; i < advice->count; i++)
		if (!strcmp(advice->given[i], text))
			return true;
	return false;
}

bool is_violation(const struct event *event, const struct threadbox_policy *policy)
{
	return event->kind == EVENT_DENIED ||
	       (event->kind == EVENT_ALLOWED && !event->granted &&
		tb_policy_mode(policy) == THREADBOX_MODE_COMPLAIN);
}

void advise(const struct event *event, void *context)
{
	struct advice *advice = context;
	char *problem;

	advice->has_seen_kill |= event->kind == EVENT_KILLED;
	if (event->kind == EVENT_DROPPED)
		say("%lu events were lost, so violations may be missing here", event->dropped);
	if (!is_violation(event, advice->policy))
		return;
	problem = describe(event, advice->policy);
	if (was_given(advice, problem)) {
		free(problem);
		return;
	}
	if (advice->count == ADVICE_MAX) {
		advice->left_out++;
		free(problem);
		return;
	}
	advice->given[advice->count++] = problem;
	say("%s", problem);
	if (is_ours(event, advice->policy) || !event->promise)
		say_cure(event, advice->policy);
	else
		blame_other_sandbox(event);
}

void advise_on_policy(const struct threadbox_policy *policy)
{
	const char *path, *line = threadbox_policy_warnings(policy);

	for (size_t length; *line; line += length + 1) {
		length = strcspn(line, "\n");
		say("warning: %.*s", (int)length, line);
	}
	if (tb_policy_overruled_read(policy, &path) < 0)
		die("%s", threadbox_error());
	if (path)
		say("warning: %s has both a read and a write rule, so it is writable: drop one of "
		    "them", path);
}

/* Any command can exit with 159, so only the signal itself counts. */
bool was_killed_unseen(const struct advice *advice, int wait_status)
{
	return WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGSYS &&
	       tb_backend_kind() == TB_COMPAT && !advice->has_seen_kill;
}

/* Commands fail for many reasons, so only a person at a terminal gets this guess. */
static bool may_have_met_refusal(const struct advice *advice, const struct launch *run,
				 int wait_status)
{
	const uint32_t files = THREADBOX_PROMISE_RPATH | THREADBOX_PROMISE_WPATH;

	return wait_status && WIFEXITED(wait_status) && !advice->count &&
	       tb_backend_kind() == TB_COMPAT &&
	       !(run->flags & (TB_RUN_EXPLAIN | THREADBOX_RUN_VERBOSE)) &&
	       (tb_policy_promises(advice->policy) & files) != files && isatty(STDERR_FILENO);
}

void advice_finish(struct advice *advice, const struct launch *run, int wait_status)
{
	if (was_killed_unseen(advice, wait_status)) {
		say("the command ended with SIGSYS, which is how the compat backend kills for a "
		    "violation");
		offer_deny_mode();
		say("  that sandbox had no supervisor to tell which call it was: tbctl learn can");
		say("  if it needs that call, it lacks net, unix, proc, threading or id in -p");
	} else if (may_have_met_refusal(advice, run, wait_status)) {
		say("if a file was refused, --explain will name it");
	}
	if (advice->left_out)
		say("%lu more violations are not shown: tbctl learn --rules finds all that a "
		    "command needs", advice->left_out);
	while (advice->count)
		free(advice->given[--advice->count]);
}
