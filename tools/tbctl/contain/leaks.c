// SPDX-License-Identifier: MIT
/* The ways in which a command can cause changes that its transaction does not hold. */

#include <stdlib.h>

#include "common/escape.h"
#include "common/output.h"
#include "common/policies.h"
#include "contain/leaks.h"

/* Returns the widest way to write outside @directory, which the caller frees; or NULL. */
static char *outside_writes(const struct threadbox_policy *policy, const char *directory)
{
	const char *path = tb_policy_write_outside(policy, directory);
	const char *tmp = tb_policy_tmp(policy);
	char *word, *text;

	if (tb_policy_mode(policy) == THREADBOX_MODE_COMPLAIN)
		return formatted("--complain lets the command really change files anywhere else");
	if (tb_policy_promises(policy) & THREADBOX_PROMISE_WPATH)
		return formatted("wpath lets the command really change files anywhere else");
	if (!path && tmp && !tb_is_within(tmp, directory))
		return formatted("--tmp lets the command really leave temporary files");
	if (!path)
		return NULL;
	word = as_shell_word(path);
	text = formatted("--write %s lets the command really change files there", word);
	free(word);
	return text;
}

bool find_leaks(const struct threadbox_policy *policy, const char *directory, bool has_proxy,
		const char *flag)
{
	char *writes = outside_writes(policy, directory);
	bool sends = has_proxy || policy_allows(policy, THREADBOX_PROMISE_NET, "socket", NULL) ||
		     policy_allows(policy, THREADBOX_PROMISE_UNIX, "socket", NULL);
	bool leaks = writes || sends;

	if (flag && writes)
		say("warning: %s holds back only the changes in %s, and %s", flag, directory,
		    writes);
	if (flag && sends)
		say("warning: the command may use sockets, and %s does not hold back what it "
		    "sends", flag);
	free(writes);
	return leaks;
}
