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

static void say_with_flag(const char *start, const char *option, const char *value)
{
	char *text = flag_with(start, option, value);

	say("  %s", text);
	free(text);
}

/* Returns the flags for the rule in @answer, or NULL if no new rule can help. */
static char *rule_flags(const struct tb_answer *answer, bool promised)
{
	if (!answer->rule || answer->rule_is_given)
		return NULL;
	if (!answer->value)
		return formatted("--connect or --bind with the address");
	/* An execute rule only limits the proc promise, so it needs that too. */
	return flag_with(!promised && !strcmp(answer->rule, "execute") ? "-p proc " : "",
			 answer->rule, answer->value);
}

static void suggest_additions(const struct tb_answer *answer, const char *promise, bool promised)
{
	char *flags = rule_flags(answer, promised);
	const char *either = flags ? " or " : "";

	if (promised && !flags)
		say("  the policy's rules forbid it, and no flag can allow it");
	else if (promised)
		say("  to allow it, add %s", flags);
	else if (answer->promise_drops_island)
		say("  to allow it, add %s%s--read /", flags ?: "", either);
	else
		say("  to allow it, add %s%s-p %s%s", flags ?: "", either, promise,
		    answer->promise_replaces_rules ? " in place of its rules" : "");
	free(flags);
}

/*
 * libc makes shared memory and semaphores as files with names that do not last. A rule would have
 * to open the whole directory, with all that other programs keep beneath it.
 */
static bool is_posix_ipc(const struct threadbox_policy *policy, const struct tb_use *use,
			 const struct tb_answer *answer)
{
	return use->promise == THREADBOX_PROMISE_WPATH && answer->value &&
	       strcmp(answer->value, use->path) && strcmp(use->operation, "mkdir") &&
	       tb_baseline_opens_with(policy, THREADBOX_PROMISE_UNIX, use->path);
}

/* No promise helps against a block rule, so none is offered. */
static void explain_block(const struct tb_use *use, const struct tb_answer *answer, bool promised)
{
	char *drop = flag_with("drop ", "block", answer->blocked_by);
	char *flags = rule_flags(answer, promised);

	if (use->needs_promise)
		say("  under --block, net covers only TCP, MPTCP and UDP, without source routes: "
		    "to allow it, drop every --block on IP addresses%s",
		    promised ? "" : " and add -p net");
	else if (flags)
		say("  a block rule refuses that address: to allow it, add %s", flags);
	else
		say("  a block rule names that very address, and wins a tie: to allow it, %s",
		    drop);
	free(flags);
	free(drop);
}

static void explain(const struct threadbox_policy *policy, const struct tb_use *use,
		    const struct tb_answer *answer)
{
	bool promised = use->promise & tb_policy_promises(policy);
	char promise[TB_PROMISES_SIZE];

	tb_format_promises(use->promise, promise);
	/* The log does not say why, so a rule that could have taken the promise away is named. */
	if (answer->lost_after) {
		say("  --after-read takes %s away once %s has been opened", promise,
		    answer->lost_after);
		if (answer->allowed)
			return;
	}
	if (answer->tmp_cures)
		say("  if that is a temporary file of its own, the narrow cure is --tmp");
	if (answer->hidden_by) {
		say_with_flag("no promise opens what is hidden: to allow it, drop ", "hide",
			      answer->hidden_by);
	} else if (answer->blocked_by) {
		explain_block(use, answer, promised);
	} else if (answer->is_pinned_by_name) {
		say("  a rule keeps that name from being made or changed, and the directories "
		    "above it in place");
		say_with_flag("to allow it, drop ", answer->pinned_by, answer->pinned_path);
	} else if (answer->pinned_by) {
		say("  what is read-only or hidden cannot be moved or removed, nor can a directory "
		    "above it");
		say_with_flag("to allow it, drop ", answer->pinned_by, answer->pinned_path);
	} else if (answer->rule_is_given && use->path && !promised) {
		say("  a rule has that path already, but it follows the file that was there at the "
		    "start: if that gets replaced, name the directory above it");
	} else if (answer->rule_replaces_read) {
		say_with_flag("a rule makes it read-only: to allow it, put --write in place of ",
			      "read", answer->value);
	} else if (is_posix_ipc(policy, use, answer)) {
		say("  shared memory and semaphores are kept there: the unix promise allows them, "
		    "along with unix sockets");
		say("  to allow it, add -p unix");
	} else {
		if (answer->value && use->path && tb_numbered_in(use->path))
			say("  that number changes between runs, so a rule must cover them all");
		suggest_additions(answer, promise, promised);
	}
}

void offer_deny_mode(void)
{
	say("  if it can do without, the safe cure is --on-violation deny: the call then fails, "
	    "and nothing more is allowed");
}

/* The caller frees the path of the use, and the value of the answer. */
static struct tb_use ask(const struct event *event, const struct threadbox_policy *policy,
			 struct tb_answer *answer)
{
	const struct tb_use use = {
		.promise = event->promise,
		.needs_promise = event->needs_promise,
		.operation = event->operation,
		.path = event_full_path(event),
		.address = event->address,
	};

	if (tb_policy_ask(policy, &use, answer) < 0)
		die("%s", threadbox_error());
	return use;
}

bool is_blocked(const struct event *event, const struct threadbox_policy *policy)
{
	struct tb_answer answer;

	free((char *)ask(event, policy, &answer).path);
	free(answer.value);
	return answer.blocked_by;
}

void say_cure(const struct event *event, const struct threadbox_policy *policy)
{
	struct tb_answer answer;
	struct tb_use use;

	if (!event->promise) {
		say("  no sandbox allows that: no promise or flag can help");
		return;
	}
	use = ask(event, policy, &answer);
	/* Many programs only try a socket or a lock file, and go on if it is refused. */
	if (tb_policy_mode(policy) == THREADBOX_MODE_KILL)
		offer_deny_mode();
	explain(policy, &use, &answer);
	free(answer.value);
	free((char *)use.path);
}
