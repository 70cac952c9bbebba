/* SPDX-License-Identifier: MIT */
/*
 * A system call that waits for its answer, and the sandbox that it comes from.
 *
 * The caller may hold any lock of this process, such as malloc()'s or the dynamic loader's. So
 * whatever answers a call must not allocate memory, start a thread or call tb_fail(). A function
 * here that returns a number gives a negative errno if it fails.
 */
#ifndef THREADBOX_SUPERVISOR_CALL_H
#define THREADBOX_SUPERVISOR_CALL_H

#include <limits.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/stat.h>

#include "supervisor/supervisor.h"

/* The supervisor reads a copy of the baseline, because its callers may hold the library's lock. */
struct tb_baseline_copy {
	atomic_int references;
	unsigned long revision;
	bool is_canonical;
	struct tb_rules rules;
};

struct tb_layer {
	struct threadbox_policy *policy;
	/* This is NULL if the policy does without the baseline. */
	struct tb_baseline_copy *baseline;
	/* This is "thread", "ceiling" or "run", as in the log. */
	const char *kind;
	/* The promises that the policy has, or has rules for. */
	uint32_t reach;
	/* The policy's rules are all on ports, whose violations are errors in any mode. */
	bool has_only_ports;
	/* Files that are at least this new are the layer's temporary files. */
	const _Atomic int64_t *began;
	/* In complain mode, these promises have been logged as refused and as granted. */
	atomic_uint logged[2];
	/* The reader of an observed run has taken these promises away. */
	atomic_uint lost;
	struct tb_layer *outer;
};

/* A job for the thread that may allocate memory and start threads. */
struct tb_chore {
	struct tb_chore *next;
	void (*run)(struct tb_chore *chore);
};

struct tb_sandbox {
	/* This comes first, so that a chore leads to its sandbox. */
	struct tb_chore ending;
	atomic_int references;
	int listener, events;
	bool logs_fields;
	uint32_t duties;
	/* This thread entered the sandbox. Any other in it has inherited it. */
	pid_t founder;
	/* The sandbox keeps the supervisor's threads running. */
	bool is_counted;
	/* A caller with more seccomp filters than this has narrowed its sandbox. */
	long filters;
	/* With TB_DUTY_NAMES: a caller has added Landlock rules, and a note has said so. */
	bool has_inner_rules, has_told_of_inner_rules;
	struct tb_sandbox *previous, *next;
	struct tb_clocks clocks;
	size_t count;
	struct tb_layer layers[];
};

/* A handler returns the call's result, a negative errno, or one of these. */

/* The kernel goes on with the call, which Landlock can still refuse. */
#define TB_CONTINUE LONG_MIN
/* The call may block, so the handler is run again on a thread of its own. */
#define TB_SLOW (LONG_MIN + 1)
/* The handler has sent the answer itself. */
#define TB_ANSWERED_ALREADY (LONG_MIN + 2)
/* The call is for another handler. */
#define TB_NOT_HANDLED (LONG_MIN + 3)

/* glibc sends this signal, as a bit of a mask, to have a thread repeat another's setuid(). */
#define TB_SET_ID_SIGNAL (UINT64_C(1) << 32)
#define TB_GROUPS_MAX 1024
#define TB_PROC_PATH_SIZE 64

enum { TB_REAL, TB_EFFECTIVE, TB_SAVED, TB_FILESYSTEM, TB_ID_KINDS };

struct tb_credentials {
	uint32_t uids[TB_ID_KINDS], gids[TB_ID_KINDS];
	uint64_t effective, permitted, inheritable;
	size_t group_count;
	gid_t groups[TB_GROUPS_MAX];
};

/* The fields of a thread's status file in /proc. */
struct tb_status {
	char name[16];
	pid_t process, parent;
	mode_t umask;
	long threads, filters;
	uint64_t pending, shared_pending, blocked, ignored, caught;
	struct tb_credentials credentials;
};

struct tb_call {
	/* This comes first, so that a chore leads to its call. */
	struct tb_chore chore;
	struct tb_sandbox *sandbox;
	/* The innermost layer that holds the caller. */
	struct tb_layer *layers;
	uint64_t id;
	pid_t thread;
	int number;
	uint64_t arguments[6];
	bool may_block, has_status, is_acting;
	struct tb_status status;
	/* The supervisor's own credentials, while it acts with the caller's. */
	struct tb_credentials own;
};

/* sandbox.c */

static inline bool tb_enforces(const struct tb_layer *layer)
{
	return !layer->policy->complain;
}

/* Returns whether an enforcing layer has none of @promises, and no rules for them. */
bool tb_sandbox_bars(const struct tb_sandbox *sandbox, uint32_t promises);
/* Replaces the path of each rule with its canonical form, if it has one. */
void tb_make_canonical(struct tb_rules *rules);

/* threads.c */

/* Set while the supervisor hands its work on, so that slow calls come to an end. */
extern atomic_bool tb_supervisor_is_leaving;
void tb_supervisor_forget(struct tb_sandbox *sandbox);
/* Returns 0 or an errno. If @thread is NULL, the new thread is detached. */
int tb_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);
void tb_post_chore(struct tb_chore *chore, void (*run)(struct tb_chore *));

/* dispatch.c */

/* This many calls are on threads of their own. */
extern atomic_int tb_slow_calls;
void tb_answer_next(struct tb_sandbox *sandbox);

/* status.c */

/* Fills @status from the text of a status file. Returns false if a field is missing. */
bool tb_parse_status(const char *text, struct tb_status *status);
int tb_read_status(pid_t thread, struct tb_status *status);
/* Returns the caller's status, which is read once, or NULL. */
const struct tb_status *tb_status_of(struct tb_call *call);
long tb_count_own_filters(void);

/* caller.c */

bool tb_is_waiting(const struct tb_call *call);
bool tb_is_own_thread(pid_t thread);
int tb_copy_in(const struct tb_call *call, void *copy, uint64_t address, size_t size);
int tb_copy_out(const struct tb_call *call, uint64_t address, const void *data, size_t size);
int tb_copy_string(const struct tb_call *call, char *copy, uint64_t address, size_t size);
/* Returns @path, which then names the caller's descriptor, or AT_FDCWD's directory, in /proc. */
const char *tb_callers_descriptor(const struct tb_call *call, int fd, char path[TB_PROC_PATH_SIZE]);
const char *tb_own_descriptor(int fd, char path[TB_PROC_PATH_SIZE]);
/* Returns a copy of one of the caller's descriptors, or -ENOSYS if no copy is to be had. */
int tb_take_descriptor(struct tb_call *call, int fd);
bool tb_can_take_descriptors(struct tb_call *call);
/*
 * Gives the caller a copy of @fd as the call's result, and stores its @number unless that is NULL.
 */
long tb_answer_with_descriptor(const struct tb_call *call, int fd, bool closes_on_exec,
			       int *number);
/* Gives the caller a copy of @fd and returns its number. The call is yet to be answered. */
int tb_give_descriptor(const struct tb_call *call, int fd, bool closes_on_exec);
void tb_answer(const struct tb_call *call, long result);
/* Returns 0 if a slow call should go on waiting, or else the error that ends it. */
int tb_interruption(struct tb_call *call);

/* credentials.c */

int tb_own_credentials(struct tb_credentials *credentials);
/* Sets the calling thread's effective capabilities. */
void tb_set_capabilities(uint64_t effective);
/* Gives the calling thread the caller's rights, until the call has been answered. */
int tb_act_as_caller(struct tb_call *call);
void tb_stop_acting(struct tb_call *call);

/* These are the handlers. The first two are in file_calls/. */

long tb_handle_access_call(struct tb_call *call);
long tb_handle_file_call(struct tb_call *call);
long tb_handle_metadata_call(struct tb_call *call);
long tb_handle_socket_call(struct tb_call *call);
long tb_handle_id_call(struct tb_call *call);
/* This one takes every other call for a forbidden one. */
long tb_handle_task_call(struct tb_call *call);

/* observer.c */

/* Returns TB_SLOW for a call that may wait for the reader of an observed run. */
long tb_put_question_aside(struct tb_call *call);

/* learning.c */

/* Finds the caller's layers in a learning run. It comes before every handler. */
long tb_follow_learned(struct tb_call *call);

#endif
