/* SPDX-License-Identifier: MIT */
/* Policies, as the library keeps them. */
#ifndef THREADBOX_POLICY_H
#define THREADBOX_POLICY_H

#include "common/backend.h"
#include "policy/rules.h"

/* A compiled policy keeps its description, so that it can be copied, written and compiled again. */
struct threadbox_policy {
	uint32_t promises;
	bool deny;
	bool complain;
	bool inherit;
	bool baseline;
	bool check_peers;
	/* If this is false, block rules only spare the name servers that something else grants. */
	bool add_name_servers;
	/* This holds for the rules that are added while it is set. */
	bool ignore_missing;
	/* This has a bit for each enum tb_option_id that has been set, even to its default. */
	uint32_t named;
	char name[THREADBOX_NAME_SIZE];
	struct tb_rules rules;
	/* These are the hide and read rules by name: see policy/names.h. */
	struct tb_rules names;
	/* Compat sets a bit here for each kind of those that reaches beneath a write rule. */
	uint32_t guarding_kinds;
	/* This has a line for each rule that may be a mistake, or is NULL. A copy lacks this. */
	char *warnings;
	/* These hold net, unix or both: the families that have block rules, and connect rules. */
	uint32_t blocks, connects;
	/* These grants are for the system's name servers. tb_unblocks() says which are in force. */
	struct tb_rules name_servers;
	/* These are for tbctl, in the order in which they were set. */
	struct tb_source *command_options;
	size_t command_option_count;
	/* Mounts enforce its hide rules and islands, so Landlock need not. A copy lacks this. */
	bool has_covers;
	/* It came from threadbox_policy_for_work(). A copy lacks this. */
	bool is_for_work;
	/* It denies instead of killing, because of threadbox_spare_kills(). A copy lacks this. */
	bool is_spared;
	/* The policy file that it came from, or NULL. */
	char *file;
	/* The backend that has compiled it, or NULL. Once this is set, nothing above changes. */
	const struct tb_backend *_Atomic backend;
	/* What that backend keeps for it. */
	void *compiled;
	/* The backend sets this as it compiles the policy, and names it in its records. */
	_Atomic uint64_t id;
	/* These link the compiled policies. @link is NULL for any other. */
	struct threadbox_policy *next, **link;
	/* This many holders, other than its maker, have yet to free it. */
	_Atomic int holders;
};

/* Fails if a rule contradicts the promises. */
int tb_policy_check(const struct threadbox_policy *policy);
/* Keeps a compiled policy alive until one more threadbox_policy_free(), and returns it. */
struct threadbox_policy *tb_policy_hold(struct threadbox_policy *policy);
/* Returns the promises that the policy has, or has rules for. */
uint32_t tb_policy_reach(const struct threadbox_policy *policy);
bool tb_policy_hides(const struct threadbox_policy *policy);
bool tb_policy_has_socket_rules(const struct threadbox_policy *policy);
/* Returns whether it has rules on sockets, and each is of the form connect=*:PORT. */
bool tb_policy_has_only_ports(const struct threadbox_policy *policy);
/* Returns whether the policy has a rule that is the narrow form of @promise. */
bool tb_policy_has_rules_for(const struct threadbox_policy *policy, uint32_t promise);
/* These return the promise beside which tb_policy_check() would reject the rule, or 0. */
uint32_t tb_promise_against_path(const struct threadbox_policy *policy,
				 const struct tb_path_rule *rule);
uint32_t tb_promise_against_address(const struct threadbox_policy *policy,
				    const struct tb_address_rule *rule);
/* Returns whether the policy has a rule that tb_policy_check() would reject beside @promise. */
bool tb_policy_has_rules_against(const struct threadbox_policy *policy, uint32_t promise);

int tb_fail_no_policy(void);
/* Fails with EPERM, and says why a thread in @state may not enter @policy. */
int tb_fail_not_narrower(const struct threadbox_policy *policy,
			 const struct threadbox_state *state, enum tb_extent extent);
/* Prefixes the current message with a rule, and with its line in @file if it has one. */
int tb_fail_at(const char *file, const struct tb_source *source);

#endif
