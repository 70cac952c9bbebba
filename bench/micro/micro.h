/* SPDX-License-Identifier: MIT */
/* Measures one kind of work under one sandbox. */
#ifndef THREADBOX_MICRO_H
#define THREADBOX_MICRO_H

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/* measure.c. A negative result ends the run. */
#define must(call) must_succeed((long)(call), #call)
long must_succeed(long result, const char *call);
long now(void);
long median(long *samples, size_t count);
/* Nanoseconds for work(), timed @batch calls at a time. hold() keeps one of what it makes. */
long cost_of(void (*work)(void), int batch, int (*hold)(void));
void report(const char *name, long value);

/* tree.c. Rule i grants reading the directory named i. The files are beneath the first. */
#define OUTSIDE_THE_RULES "outside"
void make_tree(int directories);
const char *directory_name(int index);
const char *file_at_depth(int depth);

struct sandbox {
	const char *name;
	/* With no rules it allows reading and the network; with some, reading only there. */
	void (*prepare)(int rules);
	/* Confines the calling thread for good. */
	void (*enter)(void);
};

extern const struct sandbox no_sandbox, with_threadbox, with_landlock;
extern const struct sandbox with_seccomp, with_seccomp_tree, with_seccomp_short;
/* What with_threadbox has prepared. */
extern struct threadbox_policy *prepared_policy;
/* In place of with_threadbox.prepare(), these describe that policy rule by rule. */
void begin_policy(const char *promises);
__attribute__((format(printf, 2, 3))) void add_rule(const char *option, const char *format, ...);

/* proof.c. Ends the run unless the calling thread is bound as @sandbox says, and no more. */
void prove(const struct sandbox *sandbox, int rules);
/* Ends the run unless @result, with errno, is a sandbox's refusal of @what. */
void prove_refused(long result, const char *what);

/* calls.c. Reports three system calls on the calling thread. */
void report_calls(void);

/* Each reports its figures. The working directory is an empty tmpfs. */
void measure_calls(const struct sandbox *sandbox, int rules);
void measure_depths(const struct sandbox *sandbox, int rules);
void measure_confining(const struct sandbox *sandbox, int rules);
void measure_scope(const struct sandbox *sandbox, int rules);
void measure_crowd(const struct sandbox *sandbox, int threads);
void measure_memory(const struct sandbox *sandbox, int threads);
void measure_hosts(const struct sandbox *sandbox, int rules);
void measure_ports(const struct sandbox *sandbox, int rules);
void measure_writable_mounts(const struct sandbox *sandbox, int mounts);
void measure_hidden_mounts(const struct sandbox *sandbox, int mounts);
void measure_other_mounts(const struct sandbox *sandbox, int mounts);
void measure_names(const struct sandbox *sandbox, int patterns);
void measure_globs(const struct sandbox *sandbox, int patterns);

#endif
