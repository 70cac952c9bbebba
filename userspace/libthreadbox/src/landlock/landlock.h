/* SPDX-License-Identifier: MIT */
/* What the compat backend asks of Landlock. */
#ifndef THREADBOX_LANDLOCK_H
#define THREADBOX_LANDLOCK_H

#include "policy/policy.h"

/* The policy may be entered again, so its ruleset is worth keeping. */
#define TB_RULESET_KEEP (1U << 0)
/* The supervisor judges sockets, so the ruleset leaves ports alone. */
#define TB_RULESET_SUPERVISED (1U << 1)
/* The supervisor makes names, so the write rules of a policy that guards some grant no making. */
#define TB_RULESET_NAMES (1U << 2)

/*
 * The kept ruleset stays open in a forked process, which takes it without another look at the
 * files. That process must call tb_close_inherited_rulesets() before it runs untrusted code.
 */
#define TB_RULESET_FOR_CHILDREN (1U << 3)

/* As a fourth argument of landlock_create_ruleset(), this tells a filter that the call is ours. */
#define TB_OWN_RULESET 0x7468726561646278UL

/* Returns Landlock's ABI version, or 0 or less if the kernel has no Landlock. */
int tb_landlock_abi(void);
/*
 * Returns whether Landlock can keep a thread's signals within its own process. If it can, the
 * ruleset of a policy without proc does so.
 */
bool tb_landlock_scopes_signals(void);
/* Returns whether Landlock can limit which unix sockets a thread reaches, named or abstract. */
bool tb_landlock_limits_unix(void);
/* Fails if a hide rule contradicts another rule. */
int tb_landlock_check(const struct threadbox_policy *policy);

/*
 * Returns the descriptor of the policy's ruleset, which the caller gives back to tb_ruleset_put().
 * It has nothing for the tmp option or for rules on unix sockets. These three functions take the
 * lock themselves. @caller is the state of the calling thread.
 */
int tb_ruleset_take(const struct threadbox_policy *policy, const struct threadbox_state *caller,
		    unsigned int flags);
/*
 * This keeps errno. It comes after the thread's filter has been applied, because until then a
 * ceiling would take the thread for unconfined and replace its ruleset.
 */
void tb_ruleset_put(int ruleset);
/* Closes the ruleset that is kept for a policy, if there is one. */
void tb_ruleset_forget(struct threadbox_policy *policy);
/* This keeps errno. */
void tb_close_inherited_rulesets(void);
/* Returns how many threads have taken a ruleset and not put it back. The caller holds the lock. */
unsigned int tb_rulesets_taken(void);

#endif
