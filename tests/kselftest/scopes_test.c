// SPDX-License-Identifier: GPL-2.0-only
/* Sandboxes that their own thread can leave again. */
#include "ring.h"

TEST(rights_come_back)
{
	__u64 token = scope(0, DENY);

	EXPECT_EQ(EPERM, try_reading());
	EXPECT_EQ(1, state().scopes);
	ASSERT_EQ(0, leave(token));
	EXPECT_EQ(0, try_reading());
	EXPECT_EQ(0, state().layers);
	EXPECT_STREQ("", look_up(gettid()));
	EXPECT_NE(token, scope(0, DENY));
}

TEST(nesting_to_the_limit)
{
	__u64 tokens[THREADBOX_LAYERS_MAX];

	for (int i = 0; i < THREADBOX_LAYERS_MAX; i++)
		tokens[i] = scope(i ? 0 : RPATH, DENY);
	EXPECT_EQ(E2BIG, enter_once(THREADBOX_ENTER_SCOPE, policy_of(0, DENY)));
	for (int i = THREADBOX_LAYERS_MAX - 1; i >= 0; i--) {
		EXPECT_EQ(i + 1, state().scopes);
		EXPECT_EQ(i ? EPERM : 0, try_reading());
		ASSERT_EQ(0, leave(tokens[i]));
	}
	EXPECT_EQ(0, state().layers);
}

TEST(a_scope_only_narrows)
{
	__u64 token;

	confine(RPATH | NET, DENY);
	EXPECT_EQ(EPERM, enter_once(THREADBOX_ENTER_SCOPE, policy_of(WPATH, DENY)));
	token = scope(NET, DENY);
	EXPECT_EQ(EPERM, enter_once(THREADBOX_ENTER_SCOPE, policy_of(RPATH, COMPLAIN)));
	EXPECT_EQ(EPERM, declare(RPATH, DENY));
	EXPECT_EQ(2, state().layers);
	ASSERT_EQ(0, leave(token));
	EXPECT_EQ(RPATH | NET, state().promises);
}

TEST(a_declaration_outlives_the_scope_that_it_repeats)
{
	__u64 outer = scope(RPATH | NET, DENY), inner = scope(NET, DENY);

	confine(NET, DENY);
	ASSERT_EQ(0, leave(inner));
	ASSERT_EQ(0, leave(outer));
	EXPECT_EQ(EPERM, try_reading());
	EXPECT_EQ(NET, state().promises);
	EXPECT_EQ(1, state().layers);
	EXPECT_EQ(0, state().scopes);
}

static int read_under(unsigned int outer_promises, int outer_mode, int inner_mode)
{
	scope(outer_promises, outer_mode);
	scope(0, inner_mode);
	return try_reading();
}

TEST(the_strictest_layer_that_refuses_decides)
{
	EXPECT_EQ(EPERM, IN_CHILD(read_under(RPATH, KILL, DENY)));
	EXPECT_EQ(0, IN_CHILD(read_under(RPATH, KILL, COMPLAIN)));
	EXPECT_EQ(KILLED, IN_CHILD(read_under(0, KILL, DENY)));
	EXPECT_EQ(KILLED, IN_CHILD(read_under(0, KILL, COMPLAIN)));
	EXPECT_EQ(KILLED, IN_CHILD(read_under(0, DENY, KILL)));
	EXPECT_EQ(EPERM, IN_CHILD(read_under(0, DENY, COMPLAIN)));
	EXPECT_EQ(EPERM, IN_CHILD(read_under(0, COMPLAIN, DENY)));
}

TEST(a_mode_ends_with_its_scope)
{
	confine(0, DENY);
	ASSERT_EQ(0, leave(scope(0, KILL)));
	EXPECT_EQ(EPERM, try_reading());
}

static void *leave_in_thread(void *token)
{
	scope(0, DENY);
	return (void *)(long)leave(*(__u64 *)token);
}

static int leave_from_thread(__u64 token)
{
	return in_thread(leave_in_thread, &token);
}

static int leave_outer(void)
{
	__u64 outer = scope(0, DENY);

	scope(0, DENY);
	return leave(outer);
}

static int leave_twice(void)
{
	__u64 token = scope(0, DENY);

	return leave(token) ?: leave(token);
}

static int leave_after_exec(int mode)
{
	return exec_and("leave", format("%llu", scope(PROC, mode)));
}

FIXTURE(bad_token) {};
FIXTURE_SETUP(bad_token) {}
FIXTURE_TEARDOWN(bad_token) {}
FIXTURE_VARIANT(bad_token) {
	int (*attempt)(void);
};

#define BAD_TOKEN(name, call)					\
	static int attempt_##name(void) { return (call); }	\
	FIXTURE_VARIANT_ADD(bad_token, name) { attempt_##name }

BAD_TOKEN(wrong, leave(scope(0, KILL) ^ 2));
BAD_TOKEN(wrong_in_deny_mode, leave(scope(0, DENY) ^ 1ULL << 63));
BAD_TOKEN(zero, (scope(0, DENY), leave(0)));
BAD_TOKEN(of_another_thread, leave_from_thread(scope(THREADING, DENY)));
BAD_TOKEN(of_an_outer_scope, leave_outer());
BAD_TOKEN(used_already, leave_twice());
BAD_TOKEN(no_scope, leave(1));
BAD_TOKEN(only_a_declaration, (confine(0, COMPLAIN), leave(0)));
BAD_TOKEN(after_exec, leave_after_exec(DENY));
BAD_TOKEN(after_exec_in_complain_mode, leave_after_exec(COMPLAIN));

TEST_F(bad_token, kills_and_is_logged)
{
	int log = log_open();
	const char *lines;

	EXPECT_EQ(KILLED, IN_CHILD(variant->attempt()));
	lines = log_lines(log, false);
	EXPECT_HAS(lines, "threadbox: forbidden operation: denied for Thread: ");
	EXPECT_HAS(lines, " operation=leave_scope");
	EXPECT_HAS(lines, "threadbox: killing a process ");
}

TEST(a_wrong_token_only_fails_in_complain_mode)
{
	__u64 outer = scope(0, DENY), inner = scope(0, COMPLAIN);

	EXPECT_EQ(EPERM, leave(inner ^ 2));
	EXPECT_EQ(EPERM, leave(outer));
	EXPECT_EQ(2, state().scopes);
	EXPECT_EQ(0, leave(inner));
	EXPECT_EQ(0, leave(outer));
}

TEST(bad_pointers_change_nothing)
{
	struct threadbox_enter *read_only = shared_memory(sizeof(*read_only));

	*read_only = policy_of(0, DENY);
	must(mprotect(read_only, sizeof(*read_only), PROT_READ));
	EXPECT_EQ(EFAULT, enter(THREADBOX_ENTER_SCOPE, read_only));
	EXPECT_EQ(0, state().layers);
	scope(0, DENY);
	EXPECT_EQ(EFAULT, enter(THREADBOX_LEAVE_SCOPE, NULL));
	EXPECT_EQ(1, state().scopes);
}

TEST(exec_seals_scopes)
{
	EXPECT_EQ(EPERM, IN_CHILD((scope(PROC, DENY), exec_and("read", "/"))));
	EXPECT_EQ(0, IN_CHILD((scope(PROC, DENY), scope(PROC, DENY), exec_and("scopes", NULL))));
}

TEST(a_failed_exec_seals_nothing)
{
	__u64 token = scope(PROC, DENY);

	EXPECT_EQ(ENOENT, error_of(execl("/missing", "missing", NULL)));
	EXPECT_EQ(0, leave(token));
}

static void *end_in_scopes(void *unused)
{
	scope(RPATH, KILL);
	scope(0, KILL);
	return (void *)(long)state().scopes;
}

TEST(thread_exit_frees_its_scopes)
{
	EXPECT_EQ(2, in_thread(end_in_scopes, NULL));
	EXPECT_EQ(0, try_reading());
	wait_until_nothing_lives();
}

static _Atomic int handler_read, handler_left = -1;

static void on_signal(int number)
{
	handler_read = try_reading();
	handler_left = leave(scope(0, DENY));
}

TEST(a_signal_handler_runs_in_the_scope_and_may_nest)
{
	__u64 token = scope(NET, DENY);

	signal(SIGUSR1, on_signal);
	must(raise(SIGUSR1));
	EXPECT_EQ(EPERM, (int)handler_read);
	EXPECT_EQ(0, (int)handler_left);
	EXPECT_EQ(NET, state().promises);
	EXPECT_EQ(0, leave(token));
}

TEST(a_refused_ring_seals_nothing)
{
	__u64 token = scope(ALL, KILL);

	EXPECT_EQ(EPERM, error_of(syscall(SYS_io_uring_setup, 1, &ring)));
	EXPECT_EQ(0, leave(token));
}

static long slab_kilobytes(void)
{
	return atol(strstr(read_text("/proc/meminfo"), "Slab:") + strlen("Slab:"));
}

TEST(a_million_scopes_leave_memory_flat)
{
	struct threadbox_enter policy;
	long before, growth;

	wait_until_nothing_lives();
	policy = policy_of(0, KILL);
	before = slab_kilobytes();
	for (int left = scaled(1000000); left; left--)
		ASSERT_EQ(0, enter(THREADBOX_ENTER_SCOPE, &policy) ?: leave(policy.token));
	growth = slab_kilobytes() - before;
	TH_LOG("Slab grew by %ld kB", growth);
	/* The smallest leak, 8 bytes a scope, would be 7,800 kB. */
	EXPECT_GT(1024, growth);
	EXPECT_EQ(0, live("layers="));
	EXPECT_EQ(1, live("policies="));
	EXPECT_GE(1, live("threads="));
}

TEST(a_stray_write_cannot_outlive_a_scope)
{
	__u64 token = scope(RPATH, DENY);

	EXPECT_EQ(EPERM, promise(""));
	EXPECT_EQ(0, leave(token));
	EXPECT_EQ(0, state().layers);
}

TEST_HARNESS_MAIN
