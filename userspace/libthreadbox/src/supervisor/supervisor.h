/* SPDX-License-Identifier: MIT */
/*
 * The supervisor answers the system calls that a compat filter hands over by user notification.
 * It never allows a call because of what it read in the caller's memory: it judges its own copy,
 * and then makes the call itself.
 */
#ifndef THREADBOX_SUPERVISOR_H
#define THREADBOX_SUPERVISOR_H

#include <stdatomic.h>

#include "policy/policy.h"

/* A duty is a group of calls that a filter hands over. */
enum tb_duty {
	/* Violations, so that they can be named, and calls that may turn out to be none. */
	TB_DUTY_VIOLATIONS = 1 << 0,
	/* Changes to a file's mode, owner, times and attributes, which Landlock does not check. */
	TB_DUTY_METADATA = 1 << 1,
	/* New sockets, and every call that can name an address. */
	TB_DUTY_SOCKETS = 1 << 2,
	TB_DUTY_READS = 1 << 3,
	TB_DUTY_WRITES = 1 << 4,
	/* Making, moving and removing names, and running programs. */
	TB_DUTY_ENTRIES = 1 << 5,
	/* Whatever needs a promise, for complain mode. */
	TB_DUTY_WATCH = 1 << 6,
	/* The declarations of a program that is being learned. */
	TB_DUTY_LEARN = 1 << 7,
	/* Making names, which Landlock then refuses everywhere, so that a rule by name holds. */
	TB_DUTY_NAMES = 1 << 8,
	/* Asking whether a file may be written. */
	TB_DUTY_ACCESS = 1 << 9,
	/* Renames, for tb_rename_watcher to see. A probe's answer has no room from this bit on. */
	TB_DUTY_RENAMES = 1 << 12,
	/* This adds no calls. What the layers allow of the others is reported to the run. */
	TB_DUTY_OBSERVE = 1 << 13,
};

/* This command of prctl() tells a learning supervisor of a sandbox. */
#define TB_DECLARE_TO_LEARNER 0x180

/* What the supervisor knows of one filter, and of all the threads that inherit it. */
struct tb_sandbox;

struct tb_supervision {
	struct threadbox_policy *const *policies;
	size_t count;
	enum tb_extent extent;
	uint32_t duties;
	/* Log lines go to this socket, or to standard error if it is -1. */
	int events;
	/* They are for a program: see THREADBOX_RUN_FIELDS. */
	bool logs_fields;
};

/* Set once the supervisor's own threads are under a ceiling. They then serve only this process. */
extern atomic_bool tb_supervisor_is_confined;

/* This is NULL unless tb_watch_renames() has set it. */
extern void (*tb_rename_watcher)(pid_t thread, int number, const uint64_t *arguments);

struct tb_sandbox *tb_sandbox_new(const struct tb_supervision *supervision);
struct tb_clocks *tb_sandbox_clocks(struct tb_sandbox *sandbox);
void tb_sandbox_release(struct tb_sandbox *sandbox);

/* Starts the supervisor's threads if need be. They stay for as long as @sandbox does. */
int tb_supervisor_start(struct tb_sandbox *sandbox);
/* Takes over @sandbox and @listener, even if it fails. A confined thread may call it. */
int tb_supervise(struct tb_sandbox *sandbox, int listener);
/* Ends the supervisor's threads. Returns false if a sandbox still needs them. */
bool tb_supervisor_retire(void);
/*
 * For a program that is about to exit: if a process is still in @sandbox, this leaves a process in
 * the background to supervise it. It releases the reference that tb_sandbox_hold() took.
 */
void tb_supervisor_hand_on(struct tb_sandbox *sandbox);
void tb_sandbox_hold(struct tb_sandbox *sandbox);

/* Takes an answer from the reader of an observed run. */
void tb_supervisor_answer(struct tb_sandbox *sandbox, const struct threadbox_answer *answer);
/* Refuses the call that waits for an answer, and any later one. */
void tb_supervisor_stop_asking(void);

/* Tells the supervisor of a learning run that the calling thread or its process has a sandbox. */
int tb_declare_to_learner(const struct threadbox_policy *policy, enum tb_extent extent);

#endif
