/* SPDX-License-Identifier: GPL-2.0-only */
/* Tries one operation in a process of its own, and reports what came of it. */
#ifndef THREADBOX_TEST_OPERATION_H
#define THREADBOX_TEST_OPERATION_H

#include "common.h"

/**
 * struct operation - a row of a table
 * @prepare: Runs in the test's process, in an empty directory.
 * @before: Optional. Runs in the child, before it is confined.
 * @attempt: Runs in the confined child. Returns like a system call.
 * @happened: Runs in the test's process afterwards, and looks for the effect.
 * @promise: The promise under test.
 * @also: Other promises that the operation needs.
 * @usual_error: The error that it ends in when nothing stops it.
 * @refusal: The error that the kernel puts in place of EPERM, if any.
 */
struct operation {
	void (*prepare)(void);
	void (*before)(void);
	long (*attempt)(void);
	bool (*happened)(void);
	unsigned int promise;
	unsigned int also;
	int usual_error;
	int refusal;
};

struct outcome {
	pid_t pid;
	int fate;
	int error;
	bool returned;
	bool marked;
	bool happened;
	char data[64];
	const char *log;
};

/* Shared with the child, so that it tells what was done even after a kill. */
static struct outcome *outcome;

/* The effect of an operation that yields nothing but its result. */
#define SUCCEEDED (outcome->returned && !outcome->error)

#define DEFINE_ROW(fixture, name, setup, call, effect, ...)			\
	static long attempt_##name(void) { return (long)(call); }		\
	static bool happened_##name(void) { return (effect); }			\
	FIXTURE_VARIANT_ADD(fixture, name) {					\
		.row = { .prepare = setup, .attempt = attempt_##name,		\
			 .happened = happened_##name, __VA_ARGS__ },		\
	}

static inline void nothing(void)
{
}

static inline void try_operation(const struct operation *row, unsigned int promises, int mode)
{
	int log = log_open();
	pid_t child;

	outcome = shared_memory(sizeof(*outcome));
	enter_empty_directory();
	row->prepare();
	child = must(fork());
	if (!child) {
		if (row->before)
			row->before();
		confine(promises, mode);
		outcome->error = error_of(row->attempt());
		outcome->returned = true;
		_exit(0);
	}
	outcome->pid = child;
	outcome->fate = fate_of(child);
	outcome->log = log_lines(log, false);
	outcome->happened = row->happened();
	close(log);
}

static inline void expect_done(struct __test_metadata *_metadata, const struct operation *row)
{
	EXPECT_LE(0, outcome->fate)
		TH_LOG("%s", outcome->log);
	EXPECT_EQ(row->usual_error, outcome->error);
	EXPECT_EQ(!row->usual_error, outcome->happened);
}

/* @subject is what the log says was denied. */
static inline void expect_stopped(struct __test_metadata *_metadata, const struct operation *row,
				  int mode, const char *subject)
{
	EXPECT_FALSE(outcome->happened);
	EXPECT_HAS(outcome->log, "threadbox: %s: denied for Thread: %s pid=%d tid=%d ",
		   subject, SANDBOX_NAME, outcome->pid, outcome->pid);
	if (mode == KILL) {
		EXPECT_EQ(KILLED, outcome->fate);
		EXPECT_FALSE(outcome->returned);
		EXPECT_HAS(outcome->log, "threadbox: killing a process pid %d tid %d\n",
			   outcome->pid, outcome->pid);
	} else {
		EXPECT_EQ(0, outcome->fate);
		EXPECT_EQ(row->refusal ?: EPERM, outcome->error);
		EXPECT_EQ(0, count_of(outcome->log, "killing"));
	}
}

#endif
