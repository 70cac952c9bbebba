// SPDX-License-Identifier: MIT
/* Telling the user of tbctl run what was refused, and what would allow it. */

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "advice.h"
#include "backend.h"
#include "cure.h"
#include "output.h"
#include "policy.h"
#include "promises.h"
#include "relay.h"

static bool has(const char *detail, const char *value)
{
	return detail && !strcmp(detail, value);
}

/* The layer of a tbctl around this one is called "run" too. */
static bool is_ours(const struct event *event, const struct threadbox_policy *policy)
{
	return has(event->layer, "run") && event->declared == policy->promises &&
	       has(event->mode, tb_mode_name(tb_policy_mode(policy))) &&
	       (!event->named || has(event->name, policy->name));
}

static char *blame_other_sandbox(const struct event *event)
{
	const char *place = "inside the command";
	struct threadbox_sandbox around;

	if (threadbox_current(&around) > 0)
		place = has(event->name, around.name) ? "outside tbctl" :
							"inside the command or outside tbctl";
	return formatted("that is the sandbox \"%s\", %s: no flag here can allow it",
			 event->name ?: "", place);
}

static char *describe(const struct event *event)
{
	const char *verdict = event->kind == EVENT_DENIED ? "was refused" : "would be refused";
	char *action = event_describe(event), *text, promise[TB_PROMISES_SIZE];
	const char *who = event->comm ?: "the command";

	if (!event->promise || event->promise & event->declared)
		text = formatted("%s %s: %s", who, verdict, action);
	else
		text = formatted("%s %s: %s (no %s promise)", who, verdict, action,
				 tb_format_promises(event->promise, promise));
	free(action);
	return text;
}

/* The log does not say why, so a rule that could have taken the promise away is named. */
static char *own_cure(const struct event *event, const struct threadbox_policy *policy)
{
	char promise[TB_PROMISES_SIZE], *cure = cure_for(event, policy), *both;
	bool promised = event->promise & policy->promises;

	for (size_t i = 0; i < policy->rules.path_count; i++) {
		const struct tb_path_rule *rule = &policy->rules.paths[i];

		if (rule->kind != THREADBOX_RULE_TAINT || !(rule->when & event->promise))
			continue;
		both = formatted("--after-read takes %s away once %s has been opened%s%s",
				 tb_format_promises(event->promise, promise), rule->path,
				 promised ? "" : "; otherwise ",
				 promised ? "" : cure);
		free(cure);
		return both;
	}
	return cure;
}

static bool was_given(const struct advice *advice, const char *text)
{
	for (size_t i = 0; i < advice->count; i++)
		if (!strcmp(advice->given[i], text))
			return true;
	return false;
}

static bool is_violation(const struct event *event, const struct threadbox_policy *policy)
{
	return event->kind == EVENT_DENIED ||
	       (event->kind == EVENT_ALLOWED && !event->granted && policy->complain);
}

void advise(const struct event *event, void *context)
{
	struct advice *advice = context;
	char *problem, *cure;

	if (event->kind == EVENT_DROPPED)
		say("%lu events were lost, so violations may be missing here", event->dropped);
	if (!is_violation(event, advice->policy))
		return;
	problem = describe(event);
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
	cure = is_ours(event, advice->policy) || !event->promise ? own_cure(event, advice->policy) :
								   blame_other_sandbox(event);
	say("%s", problem);
	say("  %s", cure);
	free(cure);
}

void advise_on_status(const struct threadbox_policy *policy, int wait_status)
{
	if (!policy->compat || !ended_by(wait_status, SIGSYS))
		return;
	say("the command ended with SIGSYS, which is how the compat backend kills for a violation");
	say("  it cannot tell which: the command may need net, unix, proc, threading or id in -p");
	say("  with --on-violation deny the call fails instead, and the command may name it");
}

void need_module(const char *subcommand)
{
	if (tb_backend() == TB_COMPAT)
		die("%s needs the Threadbox module, and this kernel has only the compat backend: "
		    "tbctl doctor says how to get the module", subcommand);
}

void advice_finish(struct advice *advice)
{
	if (advice->left_out)
		say("%lu more violations are not shown: tbctl learn --rules finds all that a "
		    "command needs", advice->left_out);
	while (advice->count)
		free(advice->given[--advice->count]);
}
