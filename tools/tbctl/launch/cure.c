// SPDX-License-Identifier: MIT
/* Wording the library's cure for a violation as flags of tbctl run. */

#include <stdlib.h>
#include <string.h>
#include <threadbox_tool.h>

#include "common/escape.h"
#include "common/output.h"
#include "launch/cure.h"

static char *flag_with(const char *start, const char *option, const char *value)
{
	char *word = as_shell_word(value), *text = formatted("%s--%s %s", start, option, word);

	free(word);
	return text;
}

/* Returns the flags for the rule in @answer, or NULL if no rule can help. */
static char *rule_flags(const struct tb_answer *answer, bool promised)
{
	if (!answer->rule)
		return NULL;
	if (!answer->value)
		return formatted("--connect or --bind with the address");
	/* An execute rule only limits the proc promise, so it needs that too. */
	return flag_with(!promised && !strcmp(answer->rule, "execute") ? "-p proc " : "",
			 answer->rule, answer->value);
}

static char *suggest_flags(const struct tb_answer *answer, const char *promise, bool promised)
{
	char *flags, *text;

	if (answer->hidden_by)
		return flag_with("no promise opens what is hidden: to allow it, drop ", "hide",
				 answer->hidden_by);
	flags = rule_flags(answer, promised);
	if (promised && !flags)
		return formatted("the policy's rules forbid it, and no flag can allow it");
	if (promised)
		text = formatted("to allow it, add %s", flags);
	else
		text = formatted("to allow it, add %s%s-p %s%s", flags ?: "", flags ? " or " : "",
				 promise,
				 answer->promise_replaces_rules ? " in place of its rules" : "");
	free(flags);
	return text;
}

char *cure_for(const struct event *event, const struct threadbox_policy *policy)
{
	bool promised = event->promise & tb_policy_promises(policy);
	char promise[TB_PROMISES_SIZE], *path, *cure;
	struct tb_answer answer;
	struct tb_use use;

	if (!event->promise)
		return formatted("no sandbox allows that: no promise or flag can help");
	path = event_full_path(event);
	use = (struct tb_use){
		.promise = event->promise,
		.needs_promise = event->needs_promise,
		.operation = event->operation,
		.path = path,
		.address = event->address,
	};
	if (tb_policy_ask(policy, &use, &answer) < 0)
		die("%s", threadbox_error());
	cure = suggest_flags(&answer, tb_format_promises(event->promise, promise), promised);
	/* The log does not say why, so a rule that could have taken the promise away is named. */
	if (answer.lost_after) {
		char *otherwise = cure;

		cure = formatted("--after-read takes %s away once %s has been opened%s%s", promise,
				 answer.lost_after, promised ? "" : "; otherwise ",
				 promised ? "" : otherwise);
		free(otherwise);
	}
	free(answer.value);
	free(path);
	return cure;
}
