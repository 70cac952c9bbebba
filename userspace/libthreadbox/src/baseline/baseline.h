/* SPDX-License-Identifier: MIT */
/* The baseline: the files that a runtime opens without its program asking. */
#ifndef THREADBOX_BASELINE_H
#define THREADBOX_BASELINE_H

#include <stdatomic.h>

#include "policy/rules.h"

/* This changes whenever the rules do, so that a backend can tell that its copy is out of date. */
extern atomic_ulong tb_baseline_revision;

/* Returns NULL if it fails. The caller holds the lock for as long as it uses the rules. */
const struct tb_rules *tb_baseline_rules(void);

/*
 * Returns whether @path is in one of the system's library directories, which hold no application.
 */
bool tb_is_system_library_path(const char *path);

/* Adds what libc and its usual companions need. */
int tb_baseline_add_system(struct tb_rules *rules);
/* Each makes @rule optional, and quiet if it has an error. The second is for a single file. */
int tb_baseline_add_tree(struct tb_rules *rules, struct tb_path_rule rule);
int tb_baseline_add_file(struct tb_rules *rules, struct tb_path_rule rule);

#endif
