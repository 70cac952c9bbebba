/* SPDX-License-Identifier: MIT */
/* The baseline: what a runtime opens behind its user's back. */
#ifndef THREADBOX_BASELINE_H
#define THREADBOX_BASELINE_H

#include "kernel.h"
#include "rules.h"

/* Its id is 0 while it waits to be compiled. */
extern struct tb_handle tb_baseline_handle;

/* Each rule costs a look-up. A process with one policy can go without some, if it says so first. */
extern struct tb_baseline_needless {
	/* The rules that depend on these. */
	uint32_t promises;
	/* The rules on shared libraries. */
	bool libraries;
} tb_baseline_needless;

/* These two need the lock. */
int tb_baseline_compile(void);
const struct tb_rules *tb_baseline_rules(void);

/* Adds what libc and its usual companions need. */
int tb_baseline_add_system(struct tb_rules *rules);
/* These two pass over a rule that is there already. The second is for a single file. */
int tb_baseline_add_tree(struct tb_rules *rules, struct tb_path_rule rule);
int tb_baseline_add_file(struct tb_rules *rules, struct tb_path_rule rule);

#endif
