/* SPDX-License-Identifier: MIT */
/* Which system calls the compat backend refuses. */
#ifndef THREADBOX_COMPAT_CALLS_H
#define THREADBOX_COMPAT_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/private.h"

#define TB_CONDITIONS_MAX 3

enum tb_comparison { TB_NE = 1, TB_EQ, TB_GE, TB_MASKED_EQ };

/* An argument is compared with @datum_a, or is masked with that and compared with @datum_b. */
struct tb_condition {
	unsigned int argument;
	enum tb_comparison comparison;
	uint64_t datum_a;
	uint64_t datum_b;
};

/* These bits share a mask with the THREADBOX_PROMISE_* bits, and allow calls as those do. */
#define TB_CALLS_INET (1U << 8)
#define TB_CALLS_LANDLOCK_TRUNCATES (1U << 9)
#define TB_CALLS_SIGNALS (1U << 10)
/* Some kind of socket may be bound and connected. */
#define TB_CALLS_SOCKETS (1U << 11)
/* The mode, owner, times and attributes of any file may be changed. */
#define TB_CALLS_METADATA (1U << 12)
/* The supervisor judges every address. */
#define TB_CALLS_JUDGED (1U << 13)
/* The filter has no listener of its own. */
#define TB_CALLS_UNSUPERVISED (1U << 14)
/* The supervisor neither opens files nor uses sockets for its callers, beyond the baseline. */
#define TB_CALLS_OWN_LANDLOCK (1U << 15)
/* The filter is a ceiling, beneath which a supervisor may run. */
#define TB_CALLS_SUPERVISING (1U << 16)
/* The policy has no execute rule. */
#define TB_CALLS_ANY_PROGRAM (1U << 17)
/* Landlock keeps a datagram socket from reaching the names outside its sandbox. */
#define TB_CALLS_LANDLOCK_UNIX (1U << 18)

/*
 * In a condition, this stands for the process's id, which is never this large. A kept filter still
 * holds it, so that a forked process can use its parent's.
 */
#define TB_OWN_PID 0x7ffffffdU
/* In a condition, this stands for a value that is known only when a filter is made. */
#define TB_EXEC_KEY (UINT64_MAX - 1)

struct tb_refusal {
	/* The calls are allowed if the policy has any one of these bits. */
	uint32_t unless;
	/* If not 0, the call fails with it in any mode. */
	int error;
	/*
	 * The calls are separated by spaces. One that libseccomp 2.5.1 does not know is written
	 * NAME=NUMBER: calls that new have the same number on every supported architecture.
	 */
	const char *calls;
	/*
	 * A call is refused only if every condition holds. The list ends at the first one without a
	 * comparison.
	 */
	struct tb_condition conditions[TB_CONDITIONS_MAX];
	/* A supervisor with this duty gets the call instead. Violations need not say so. */
	uint32_t duty;
	/* Complain mode learns of the call in another way. */
	bool is_unwatched;
};

extern const struct tb_refusal tb_refusals[];
extern const size_t tb_refusal_count;
/* These refusals are added for a policy that has rules on ports. */
extern const struct tb_refusal tb_port_refusals[];
extern const size_t tb_port_refusal_count;

/* These calls go to a supervisor that has their duty, whatever the policy promises. */
extern const struct tb_refusal tb_handovers[];
extern const size_t tb_handover_count;

struct tb_architecture {
	/* This is an AUDIT_ARCH_* value. */
	uint32_t token;
	/* The architecture lacks these calls of the tables. Each has a space on both sides. */
	const char *absent_calls;
};

/* Returns NULL unless the tables are known to be right for the architecture. */
const struct tb_architecture *tb_architecture(uint32_t token);

#endif
