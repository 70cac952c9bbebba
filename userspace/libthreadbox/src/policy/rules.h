/* SPDX-License-Identifier: MIT */
/* Lists of rules, as plain data that any backend can read. */
#ifndef THREADBOX_RULES_H
#define THREADBOX_RULES_H

#include <linux/threadbox.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/private.h"

/* Where a rule came from, for messages. */
struct tb_source {
	/* A static string: the option's name or, in the baseline, the reason. */
	const char *option;
	/* This is the value as its author wrote it, or NULL. */
	const char *value;
	/* This is the line in the policy file, or 0. */
	unsigned int line;
};

/* The fields are those of struct threadbox_path_rule. */
struct tb_path_rule {
	const char *path;
	const char *pattern;
	uint32_t kind;
	uint32_t flags;
	uint32_t access;
	uint32_t when;
	uint32_t error;
	/*
	 * These identify the file that @path named when the rule was added. OPTIONAL rules lack
	 * them.
	 */
	dev_t device;
	ino_t inode;
	struct tb_source source;
};

struct tb_address_rule {
	struct threadbox_address_rule match;
	struct tb_source source;
};

struct tb_rules {
	struct tb_path_rule *paths;
	struct tb_address_rule *addresses;
	size_t path_count;
	size_t address_count;
};

/* These copy the rule's strings. */
int tb_rules_add_path(struct tb_rules *rules, const struct tb_path_rule *rule);
int tb_rules_add_address(struct tb_rules *rules, const struct tb_address_rule *rule);
int tb_rules_add_all(struct tb_rules *rules, const struct tb_rules *more);

/* The other rules keep their order. */
void tb_rules_remove_path(struct tb_rules *rules, size_t index);
/* Shortens the lists to the given lengths. If both are 0, it frees the lists. */
void tb_rules_truncate(struct tb_rules *rules, size_t path_count, size_t address_count);

#endif
