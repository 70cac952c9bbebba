/* SPDX-License-Identifier: MIT */
/* Turning a list of rules on system calls into a seccomp program. */
#ifndef THREADBOX_COMPAT_PROGRAM_H
#define THREADBOX_COMPAT_PROGRAM_H

#include <linux/filter.h>

#include "compat/calls.h"

/* Calls that came after the table of refusals was written might do anything. */
#define TB_FIRST_UNKNOWN_CALL 463

struct tb_call_rule {
	/* This is below TB_FIRST_UNKNOWN_CALL. */
	int call;
	/* This is a SECCOMP_RET_* value. */
	uint32_t action;
	struct tb_condition conditions[TB_CONDITIONS_MAX];
};

/*
 * Stores a program, which the caller frees, in which the first rule that matches a call decides.
 * It allows every other known call, and gives @foreign to the calls of another architecture.
 */
int tb_make_program(const struct tb_call_rule *rules, size_t count, uint32_t foreign,
		    struct sock_fprog *program);

#endif
