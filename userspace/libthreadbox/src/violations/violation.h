/* SPDX-License-Identifier: MIT */
/* A backend's record, turned into what a program is told. */
#ifndef THREADBOX_VIOLATION_H
#define THREADBOX_VIOLATION_H

#include "common/private.h"

struct tb_violation {
	/* This comes first, so that the caller's pointer leads back here. */
	struct threadbox_violation told;
	/* The cure is a rule on the target, so another target would be another violation. */
	bool depends_on_target;
	/* A rule on any address would have allowed it too, as it does for making a socket. */
	bool is_cured_by_any_address;
	/* The strings of @told lie here. */
	char text[];
};

/* Returns NULL if memory is short. The caller frees the violation. */
struct tb_violation *tb_violation_from(const struct threadbox_record *record);
/* Returns whether the cure of @other covers @violation, which then need not be told as well. */
bool tb_violation_is_part_of(const struct tb_violation *violation,
			     const struct tb_violation *other);
/* Adds the violation to the process's counts, and fills in what follows from those. */
void tb_tally(struct tb_violation *violation);

#endif
