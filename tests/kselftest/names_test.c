// SPDX-License-Identifier: GPL-2.0-only
/* A baseline's rules by name, which cover whatever is renamed into their place. */
#include "common.h"
#include "rules.h"

FIXTURE(names) {};

static void make_release(const char *top)
{
	must(mkdir(top, 0755));
	must(mkdir(format("%s/app", top), 0755));
	must(mkdir(format("%s/app/sub", top), 0755));
	must(mkdir(format("%s/apple", top), 0755));
	make_file(format("%s/app/sub/a.py", top));
	make_file(format("%s/app/data", top));
	make_file(format("%s/apple/a.py", top));
}

FIXTURE_SETUP(names)
{
	enter_empty_directory();
	make_release("current");
	make_release("next");
}

FIXTURE_TEARDOWN(names) {}

static struct threadbox_enter code_rules(unsigned int flags)
{
	struct threadbox_path_rule *quiet;

	in_baseline();
	grant(READ, "current/app", "*.py", flags);
	grant(READ, "current/app", "data", 0);
	quiet = grant(WRITE, "current/app", "cache", flags);
	quiet->kind = THREADBOX_RULE_QUIET;
	quiet->error = EROFS;
	return finish_policy(DENY);
}

static void deploy(void)
{
	must(rename("current", "previous"));
	must(rename("next", "current"));
}

static int reading(const char *path)
{
	return error_of(open(path, O_RDONLY));
}

TEST_F(names, cover_the_new_directory_and_the_old)
{
	struct threadbox_enter policy = code_rules(THREADBOX_PATH_BY_NAME);
	__u64 token;

	deploy();
	token = scope_from(policy);
	EXPECT_EQ(0, reading("current/app/sub/a.py"));
	EXPECT_EQ(0, reading("previous/app/sub/a.py"));
	EXPECT_EQ(EROFS, error_of(mkdir("current/app/cache", 0755)));
	EXPECT_EQ(EPERM, reading("current/app/data"));
	EXPECT_EQ(EPERM, reading("current/apple/a.py"));
	EXPECT_EQ(0, leave(token));
}

TEST_F(names, need_the_flag)
{
	struct threadbox_enter policy = code_rules(0);
	__u64 token;

	deploy();
	token = scope_from(policy);
	EXPECT_EQ(EPERM, reading("current/app/sub/a.py"));
	EXPECT_EQ(0, leave(token));
}

TEST_F(names, yield_to_hide)
{
	struct threadbox_enter policy;
	__u64 token;

	hide("next/app/sub");
	policy = code_rules(THREADBOX_PATH_BY_NAME);
	deploy();
	token = scope_from(policy);
	EXPECT_EQ(EPERM, reading("current/app/sub/a.py"));
	EXPECT_EQ(0, leave(token));
}

TEST_F(names, give_a_rename_no_way_to_read)
{
	__u64 token;

	promising(WPATH);
	token = scope_from(code_rules(THREADBOX_PATH_BY_NAME));
	EXPECT_EQ(0, error_of(rename("current/app", "old")));
	EXPECT_EQ(EXDEV, error_of(rename("next/app", "current/app")));
	EXPECT_EQ(0, error_of(mkdir("current/app", 0755)));
	EXPECT_EQ(EXDEV, error_of(rename("next/app/sub", "current/app/sub")));
	EXPECT_EQ(EXDEV, error_of(link("next/app/data", "current/app/data.py")));
	EXPECT_EQ(0, error_of(rename("current", "previous")));
	EXPECT_EQ(EXDEV, error_of(rename("next", "current")));
	EXPECT_EQ(0, leave(token));
}

TEST_F(names, are_for_a_baseline)
{
	grant(READ, "current", NULL, THREADBOX_PATH_BY_NAME);
	EXPECT_EQ(EINVAL, enter_once(THREADBOX_DECLARE, finish_policy(DENY)));
	grant(READ, "current", NULL, THREADBOX_PATH_BY_NAME | THREADBOX_PATH_NEWER);
	EXPECT_EQ(EINVAL, error_of(compile_draft(&policy_draft, DENY).policy_fd));
}

TEST_HARNESS_MAIN
