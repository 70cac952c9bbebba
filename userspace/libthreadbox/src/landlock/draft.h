/* SPDX-License-Identifier: MIT */
/* A ruleset that is being made, and granting access in it without giving any to a guard. */
#ifndef THREADBOX_LANDLOCK_DRAFT_H
#define THREADBOX_LANDLOCK_DRAFT_H

#include "landlock/evidence.h"
#include "landlock/guards.h"

struct tb_draft {
	int fd;
	/* The ruleset refuses these rights wherever no rule grants them. */
	uint64_t handled;
	/* The promises grant these rights on every path that is not hidden. */
	uint64_t everywhere;
	const struct tb_guards *guards;
	struct tb_evidence *evidence;
	/* If not 0, a rule had to be left out. This is the errno, and the message has been set. */
	int error;
};

/* Returns @result, and fails the draft if a shortage is why it is negative. */
int tb_noting_shortage(struct tb_draft *draft, int result);
/* Grants @access to an open file that is no directory. */
void tb_grant_open_file(struct tb_draft *draft, int fd, uint64_t access);
/*
 * Grants @access to @path unless it is hidden. @flags is 0 or O_NOFOLLOW. A path that is absent or
 * out of reach stays inaccessible, and is no failure.
 */
void tb_grant(struct tb_draft *draft, const char *path, uint64_t access, int flags);
/* Works like tb_grant(), but does nothing if the promises grant as much. */
void tb_grant_more(struct tb_draft *draft, const char *path, uint64_t access, int flags);
/*
 * Grants @access to the file of one of the policy's own rules, or fails. A read or write rule holds
 * even beneath a hide rule, because the nearest decides.
 */
int tb_grant_rule(struct tb_draft *draft, const struct tb_path_rule *rule, uint64_t access);

#endif
