/* SPDX-License-Identifier: GPL-2.0-only */
/* The four checks on every row of the promise-by-operation table. */
#ifndef THREADBOX_TEST_PROMISE_TABLE_H
#define THREADBOX_TEST_PROMISE_TABLE_H

#include "operation.h"

FIXTURE(promise) {};

FIXTURE_VARIANT(promise) {
	struct operation row;
};

FIXTURE_SETUP(promise) {}

FIXTURE_TEARDOWN(promise) {}

#define NEEDS(needed, name, setup, call, effect, ...) \
	DEFINE_ROW(promise, name, setup, call, effect, .promise = needed, __VA_ARGS__)

TEST_F(promise, works_with_it_alone)
{
	try_operation(&variant->row, variant->row.promise | variant->row.also, KILL);
	expect_done(_metadata, &variant->row);
	EXPECT_STREQ("", outcome->log);
}

TEST_F(promise, kills_without_it)
{
	try_operation(&variant->row, ALL & ~variant->row.promise, KILL);
	expect_stopped(_metadata, &variant->row, KILL,
		       format("%s promise", promise_word(variant->row.promise)));
}

TEST_F(promise, fails_in_deny_mode)
{
	try_operation(&variant->row, ALL & ~variant->row.promise, DENY);
	expect_stopped(_metadata, &variant->row, DENY,
		       format("%s promise", promise_word(variant->row.promise)));
}

TEST_F(promise, is_logged_in_complain_mode)
{
	try_operation(&variant->row, variant->row.also, COMPLAIN);
	expect_done(_metadata, &variant->row);
	EXPECT_HAS(outcome->log, "threadbox: %s promise: allowed for Thread: %s ",
		   promise_word(variant->row.promise), SANDBOX_NAME);
	EXPECT_HAS(outcome->log, " granted=no");
}

#endif
