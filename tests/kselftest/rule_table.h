/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs each row of a table of rules unconfined, and then in all three modes. */
#ifndef THREADBOX_TEST_RULE_TABLE_H
#define THREADBOX_TEST_RULE_TABLE_H

#include "operation.h"
#include "rules.h"

#include <ftw.h>

/**
 * struct rule_row - an attempt that succeeds when nothing stops it
 * @rules: Runs in the child. Prepares what the row needs, and drafts its policy.
 * @attempt: Returns like a system call.
 * @error: What the policy makes of it, or 0.
 * @violation: Whether that error is also logged, and kills.
 * @logged: Optional. Part of the violation's line; %s is the working directory.
 * @further: How many more violations the attempt goes on to in complain mode.
 */
struct rule_row {
	void (*rules)(void);
	long (*attempt)(void);
	int error;
	bool violation;
	const char *logged;
	int further;
};

/* The program defines these: what every row starts from, and a digest of what rows can change. */
static void prepare_world(void);
static unsigned long world_digest(void);

FIXTURE(rule) {};
FIXTURE_SETUP(rule) {}
FIXTURE_TEARDOWN(rule) {}
FIXTURE_VARIANT(rule) {
	struct rule_row row;
};

#define RULE_ROW(name, policy, call, ...)						\
	static void rules_##name(void) { (void)(policy); }				\
	static long attempt_##name(void) { return (long)(call); }			\
	FIXTURE_VARIANT_ADD(rule, name) {						\
		.row = { .rules = rules_##name, .attempt = attempt_##name, __VA_ARGS__ },	\
	}

#define ALLOWED(name, policy, call) RULE_ROW(name, policy, call, .error = 0)
#define QUIET(name, policy, call, code) RULE_ROW(name, policy, call, .error = code)
#define STOPPED(name, policy, call, ...) \
	RULE_ROW(name, policy, call, .error = EPERM, .violation = true, __VA_ARGS__)

static const struct rule_row *running_row;
static int running_mode;
static unsigned long *digest_before, tree_sum;

static inline int add_to_digest(const char *path, const struct stat *status, int type,
				struct FTW *position)
{
	unsigned long sum = status->st_ino;

	while (*path)
		sum = sum * 31 + *path++;
	sum = (sum * 31 + status->st_mode) * 31 + status->st_size;
	tree_sum += (sum * 31 + status->st_uid) * 31 + status->st_mtime;
	return 0;
}

static inline unsigned long tree_digest(void)
{
	tree_sum = 0;
	must(nftw(".", add_to_digest, 16, FTW_PHYS));
	return tree_sum;
}

static void confine_row(void)
{
	running_row->rules();
	*digest_before = world_digest();
	if (running_mode != UNCONFINED)
		confine_by_rules(running_mode);
}

static bool world_changed(void)
{
	return world_digest() != *digest_before;
}

static void run_row(struct __test_metadata *_metadata, const struct rule_row *row, int mode)
{
	const struct operation operation = {
		.prepare = prepare_world, .before = confine_row,
		.attempt = row->attempt, .happened = world_changed,
	};
	bool refused = row->error && (mode == KILL || mode == DENY);
	bool killed = row->violation && mode == KILL;
	char directory[PATH_MAX];

	running_row = row;
	running_mode = mode;
	digest_before = shared_memory(sizeof(*digest_before));
	try_operation(&operation, 0, UNCONFINED);

	ASSERT_EQ(killed ? KILLED : 0, outcome->fate)
		TH_LOG("mode %d: %s", mode, outcome->log);
	ASSERT_EQ(refused && !killed ? row->error : 0, outcome->error)
		TH_LOG("mode %d: %s", mode, outcome->log);
	ASSERT_EQ(refused && row->violation, !!strstr(outcome->log, ": denied for Thread: Probe "))
		TH_LOG("mode %d: %s", mode, outcome->log);
	if (refused) {
		EXPECT_FALSE(outcome->happened);
		EXPECT_EQ(0, outcome->data[0]);
	}
	if (mode == COMPLAIN && row->violation)
		expect_count(_metadata, __LINE__, 1 + row->further, outcome->log, " granted=no ");
	if (refused && row->logged)
		EXPECT_HAS(outcome->log, row->logged, getcwd(directory, sizeof(directory)));
}

TEST_F(rule, in_every_mode)
{
	run_row(_metadata, &variant->row, UNCONFINED);
	run_row(_metadata, &variant->row, DENY);
	run_row(_metadata, &variant->row, KILL);
	run_row(_metadata, &variant->row, COMPLAIN);
}

#endif
