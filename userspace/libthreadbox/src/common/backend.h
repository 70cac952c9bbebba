/* SPDX-License-Identifier: MIT */
/* The interface of a backend. The rest of the library calls nothing else in lsm/ or compat/. */
#ifndef THREADBOX_BACKEND_H
#define THREADBOX_BACKEND_H

#include "common/clocks.h"

/* An extent says which threads a sandbox confines, and for how long. */
enum tb_extent {
	/* The calling thread, for good. */
	TB_THREAD,
	/* The calling thread, until it leaves. */
	TB_SCOPE,
	/* Every thread of the process and all that it starts, for good. */
	TB_PROCESS,
	/* The program that the calling thread executes next, and all that it starts. */
	TB_NEXT_PROGRAM,
};

/* The functions that return an int fail as those of threadbox.h do. */
struct tb_backend {
	enum tb_backend_kind kind;
	const char *name;
	/* Returns NULL if the backend works on this kernel, and otherwise the cause and cure. */
	const char *(*why_unavailable)(void);
	/* Prepares a policy that has passed tb_policy_check(). It may be called again. */
	int (*compile)(struct threadbox_policy *policy);
	/* Takes any extent but TB_NEXT_PROGRAM. For a scope, it stores a token that is not 0. */
	int (*enter)(struct threadbox_policy *policy, enum tb_extent extent, uint64_t *token);
	/* Returns false, with @state untouched, if the backend knows nothing of this thread. */
	bool (*get_state)(struct threadbox_state *state);
	/* Removes the calling thread's oldest record. Returns false if it has none. */
	bool (*take_record)(struct threadbox_record *record);
	/* Does the work of threadbox_has_violations(). */
	bool (*has_records)(void);
	/* These three do the work of tb_open_run(), tb_start_run() and tb_exec(). */
	int (*open_run)(struct threadbox_policy *policy, uint32_t flags);
	int (*start_run)(const struct threadbox_policy *policy, int events, uint32_t flags);
	int (*exec)(const char *path, char *const argv[]);
	/* Does the work of tb_answer_run(). */
	int (*answer_run)(int events, const struct threadbox_answer *answer);

	/* The rest are NULL in a backend that has no use for them. */

	/* Frees what compile() made. */
	void (*release)(struct threadbox_policy *policy);
	/* Does the work of threadbox_step_enter(), and stores a token that is not 0. */
	int (*enter_step)(struct threadbox_policy *policy, int64_t *began, uint64_t *token);
	/* Leaves the scope for which enter() or enter_step() stored @token. */
	int (*leave)(uint64_t token);
	/* Does the work of threadbox_worker_enter(), with policies that are compiled. */
	int (*enter_worker)(struct threadbox_policy *const *policies, size_t count,
			    struct tb_clocks **clocks);
	/* Does the work of tb_prepare_fork(). */
	void (*prepare_fork)(struct threadbox_policy *policy, enum tb_extent extent);
	/* These two do the work of tb_watch_run() and tb_end_run(). */
	int (*watch_run)(int events);
	void (*end_run)(void);
	void (*set_collecting)(bool collecting);
	/* Fails if the process cannot reach the backend, although the kernel has it. */
	int (*check_reach)(void);
	/* Does the work of threadbox_sandbox_ps(). */
	int (*announce)(void);
};

#endif
