/* SPDX-License-Identifier: MIT */
/* Making the Landlock ruleset of a policy. */
#ifndef THREADBOX_LANDLOCK_RULESET_H
#define THREADBOX_LANDLOCK_RULESET_H

#include "landlock/evidence.h"
#include "landlock/guards.h"

struct tb_order {
	const struct threadbox_policy *policy;
	const struct threadbox_state *caller;
	/* This has TB_RULESET_* bits. */
	unsigned int flags;
	struct tb_guards guards;
};

/* Returns a new ruleset's descriptor, and adds to @evidence. The caller holds the lock. */
int tb_build_ruleset(const struct tb_order *order, struct tb_evidence *evidence);
/* Returns a hash of what a ruleset grants for the standard streams. */
uint64_t tb_streams_digest(void);

#endif
