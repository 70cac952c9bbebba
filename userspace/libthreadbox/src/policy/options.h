/* SPDX-License-Identifier: MIT */
/* A policy's options and rules, by name. */
#ifndef THREADBOX_OPTIONS_H
#define THREADBOX_OPTIONS_H

#include "policy/policy.h"

enum tb_option_id {
	TB_PROMISES,
	TB_NAME,
	TB_ON_VIOLATION,
	TB_COMPLAIN,
	TB_INHERIT,
	TB_BASELINE,
	TB_CHECK_PEERS,
	TB_ADD_NAME_SERVERS,
	TB_TMP,
	TB_IGNORE_MISSING,
	TB_PATH_RULE,
	TB_ADDRESS_RULE,
	TB_COMMAND_FLAG,
	TB_COMMAND_TEXT,
};

struct tb_option {
	const char *name;
	enum tb_option_id id;
	/* The next two fields are set only for an option that adds a rule. */
	uint32_t kind;
	uint32_t access;
};

/* Returns the option called @name, or NULL with a message if there is none. */
const struct tb_option *tb_find_option(const char *name);
/* Returns the name of the option that adds such a rule, or NULL if a policy file has none. */
const char *tb_rule_option(uint32_t kind, uint32_t access);
/* Returns whether an option has been set, even to its default. */
bool tb_policy_names(const struct threadbox_policy *policy, enum tb_option_id id);
/* @line is the option's line in the policy file, or 0 if it came from elsewhere. */
int tb_set_option(struct threadbox_policy *policy, const struct tb_option *option,
		  const char *value, unsigned int line);

#endif
