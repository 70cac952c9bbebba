// SPDX-License-Identifier: GPL-2.0-only
/* READ and HIDE rules on names, which are judged as the names appear. */
#include <sys/xattr.h>

#include "common.h"
#include "rules.h"

static __u64 token;

FIXTURE(patterns) {};

FIXTURE_SETUP(patterns)
{
	static const char *const directories[] = { "w", "w/a", "w/a/b", "w/empty", "out", "out/d" };

	enter_empty_directory();
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++)
		must(mkdir(directories[i], 0755));
	make_file("w/file");
	make_file("w/a/b/.env");
	make_file("out/d/.env");
	token = 0;
}

FIXTURE_TEARDOWN(patterns) {}

static void by_name(unsigned int kind, const char *directory, const char *pattern)
{
	struct threadbox_path_rule *rule = path_rule(kind, directory);

	rule->pattern = (uintptr_t)pattern;
	rule->flags = THREADBOX_PATH_NAMES;
}

#define hide_name(directory, pattern) by_name(THREADBOX_RULE_HIDE, directory, pattern)
#define read_name(directory, pattern) by_name(THREADBOX_RULE_READ, directory, pattern)

/* The loop's body runs once, in a scope of the rules given so far. */
#define CONFINED \
	for (token = scope_from(finish_policy(DENY)); token; must(-leave(token)), token = 0)

static int reading(const char *path)
{
	return error_of(open(path, O_RDONLY));
}

static int writing(const char *path)
{
	return error_of(open(path, O_WRONLY | O_CREAT, 0644));
}

static int moving(const char *from, const char *to, unsigned int flags)
{
	return error_of(renameat2(AT_FDCWD, from, AT_FDCWD, to, flags));
}

static int touching(const char *path)
{
	return error_of(utimensat(AT_FDCWD, path, NULL, 0));
}

TEST_F(patterns, hide_what_appears_later)
{
	struct threadbox_enter policy;

	promising(RPATH);
	hide_name("w", "**/*.pe[m-n]");
	hide_name("w", "top?");
	hide_name("w", "config/cloud");
	hide_name("w", "new/**/key");
	policy = finish_policy(DENY);
	must(mkdir("w/config", 0755) ?: mkdir("w/config/cloud", 0755));
	must(mkdir("w/new", 0755) ?: mkdir("w/new/d", 0755));
	make_file("w/config/cloud/token");
	make_file("w/config/cloudy");
	make_file("w/new/d/key");
	make_file("w/key");
	make_file("w/x.pem");
	make_file("w/a/b/x.pem");
	make_file("out/x.pem");
	make_file("w/top1");
	make_file("w/a/top1");
	token = scope_from(policy);
	EXPECT_EQ(EPERM, reading("w/config/cloud"));
	EXPECT_EQ(EPERM, reading("w/config/cloud/token"));
	EXPECT_EQ(EPERM, reading("w/new/d/key"));
	EXPECT_EQ(EPERM, reading("w/x.pem"));
	EXPECT_EQ(EPERM, reading("w/a/b/x.pem"));
	EXPECT_EQ(EPERM, reading("w/top1"));
	EXPECT_EQ(0, reading("w/config") ?: reading("w/config/cloudy") ?: reading("w/key"));
	EXPECT_EQ(0, reading("out/x.pem") ?: reading("w/a/top1"));
	EXPECT_EQ(0, leave(token));
}

TEST_F(patterns, keep_a_name_from_being_made)
{
	must(symlink(".envrc", "w/dangling"));
	may_write(".");
	read_name("w", ".envrc");
	CONFINED {
		EXPECT_EQ(EPERM, writing("w/.envrc"));
		EXPECT_EQ(EPERM, writing("w/dangling"));
		EXPECT_EQ(EPERM, error_of(mkdir("w/.envrc", 0755)));
		EXPECT_EQ(EPERM, error_of(symlink("file", "w/.envrc")));
		EXPECT_EQ(EPERM, error_of(link("w/file", "w/.envrc")));
		EXPECT_EQ(EPERM, moving("w/file", "w/.envrc", 0));
		EXPECT_EQ(0, writing("w/.envrc2") ?: writing("w/a/.envrc"));
	}
}

TEST_F(patterns, keep_a_match_in_place)
{
	may_write(".");
	hide_name("w", "**/.env");
	read_name("w", "fil?");
	CONFINED {
		EXPECT_EQ(EPERM, moving("w/a/b/.env", "w/free", 0));
		EXPECT_EQ(EPERM, moving("out/d/.env", "w/a/b/.env", RENAME_EXCHANGE));
		EXPECT_EQ(EPERM, moving("w/a/b/.env", "out/d/.env", RENAME_EXCHANGE));
		EXPECT_EQ(EPERM, error_of(link("w/a/b/.env", "w/free")));
		EXPECT_EQ(EPERM, error_of(unlink("w/a/b/.env")));
		EXPECT_EQ(EXDEV, error_of(link("w/file", "w/free")));
		EXPECT_EQ(0, reading("w/file"));
		EXPECT_EQ(0, error_of(symlink("a/b/.env", "w/link")));
		EXPECT_EQ(EPERM, reading("w/link"));
	}
}

TEST_F(patterns, let_no_directory_cross_their_edge)
{
	may_write(".");
	hide_name("w", "**/.env");
	CONFINED {
		EXPECT_EQ(0, moving("w/a/b", "w/c", 0));
		EXPECT_EQ(EPERM, reading("w/c/.env"));
		EXPECT_EQ(EXDEV, moving("w/c", "out/c", 0));
		EXPECT_EQ(EXDEV, moving("out/d", "w/d", 0));
		EXPECT_EQ(EXDEV, moving("out/d/.env", "w/c", RENAME_EXCHANGE));
		EXPECT_EQ(EPERM, moving("w", "moved", 0));
		EXPECT_EQ(0, moving("w/file", "out/file", 0) ?: moving("out/d", "d", 0));
	}
}

TEST_F(patterns, guard_the_directories_on_their_way)
{
	must(symlink("../out/d", "w/link"));
	may_write(".");
	read_name("w", "git/.env");
	read_name("w/empty", "hook");
	CONFINED {
		EXPECT_EQ(EPERM, error_of(symlink("../out/d", "w/git")));
		EXPECT_EQ(EXDEV, moving("w/link", "w/git", 0));
		EXPECT_EQ(EXDEV, error_of(link("w/link", "w/git")));
		EXPECT_EQ(EXDEV, moving("out/d", "w/git", 0));
		EXPECT_EQ(0, error_of(mkdir("w/git", 0755)) ?: writing("w/git/other"));
		EXPECT_EQ(EPERM, writing("w/git/.env"));
		EXPECT_EQ(EXDEV, moving("w/git", "w/moved", 0));
		EXPECT_EQ(EPERM, error_of(rmdir("w/empty")));
		EXPECT_EQ(EXDEV, moving("out/d", "w/empty", 0));
	}
}

TEST_F(patterns, grant_reading_and_no_more)
{
	promising(WPATH);
	read_name("w", "**/.env");
	read_name("out", "d");
	CONFINED {
		EXPECT_EQ(0, reading("w/a/b/.env") ?: reading("out/d") ?: reading("out/d/.env"));
		EXPECT_EQ(EPERM, reading("w/file"));
		EXPECT_EQ(EPERM, reading("w/a"));
		EXPECT_EQ(EXDEV, moving("w/file", "w/.env", 0));
		EXPECT_EQ(0, error_of(mkdir("e", 0755)));
		EXPECT_EQ(EXDEV, moving("e", "w/e", 0));
	}
}

TEST_F(patterns, count_from_the_name_that_they_match)
{
	make_file("w/a/.env");
	may_write("w/a/b");
	may_read("w/a/.env");
	hide_name(".", "**/.env");
	CONFINED {
		EXPECT_EQ(EPERM, reading("w/a/b/.env"));
		EXPECT_EQ(0, reading("w/a/.env"));
	}
	hide("w");
	hide("w/a/b");
	read_name("w", "**/.env");
	CONFINED {
		EXPECT_EQ(0, reading("w/a/.env"));
		EXPECT_EQ(EPERM, reading("w/a/b/.env"));
	}
	read_name("w", "*");
	hide_name(".", "**/file");
	CONFINED {
		EXPECT_EQ(0, reading("w/a/.env"));
		EXPECT_EQ(EPERM, reading("w/file"));
	}
}

TEST_F(patterns, hold_through_mounts)
{
	must(mount("w/a/b", "out/d", NULL, MS_BIND, NULL));
	must(mount("scratch", "w/empty", "tmpfs", 0, NULL));
	make_file("w/empty/.env");
	make_file("out/alias");
	must(mount("w/a/b/.env", "out/alias", NULL, MS_BIND, NULL));
	may_write(".");
	hide_name("w", "**/.env");
	CONFINED {
		EXPECT_EQ(EPERM, reading("out/d/.env"));
		EXPECT_EQ(EPERM, reading("out/alias"));
		EXPECT_EQ(EPERM, reading("w/empty/.env"));
		EXPECT_EQ(0, writing("out/d/other") ?: writing("w/empty/other"));
	}
}

TEST_F(patterns, hold_for_hooks_without_a_mount)
{
	must(mount("scratch", "w/empty", "tmpfs", 0, NULL));
	make_file("w/empty/.env");
	make_file("w/empty/other");
	for (int kind = THREADBOX_RULE_READ; kind <= THREADBOX_RULE_HIDE; kind += 2) {
		for (int is_inner = 0; is_inner <= 1; is_inner++) {
			may_write("w/a");
			may_write(is_inner ? "w/empty" : "w");
			by_name(kind, ".", "**/.env");
			CONFINED {
				EXPECT_EQ(EPERM, touching("w/a/b/.env"));
				EXPECT_EQ(EPERM, touching("w/empty/.env"));
				EXPECT_EQ(0, touching("w/a/b") ?: touching("w/empty/other"));
			}
		}
	}
	promising(RPATH | WPATH);
	hide_name("w", "**/.env");
	CONFINED {
		EXPECT_EQ(EPERM, touching("w/empty/.env"));
		EXPECT_EQ(EPERM, error_of(getxattr("w/a/b/.env", "user.x", NULL, 0)));
		EXPECT_EQ(0, touching("w/empty/other"));
	}
}

TEST_F(patterns, hide_what_they_cannot_finish_matching)
{
	const char *name = format("%0255d", 0), *costly = format("*%0249d?x", 0);

	make_file(format("w/%s", name));
	promising(RPATH);
	for (int i = 0; i < 300; i++)
		hide_name("w", costly);
	CONFINED {
		EXPECT_EQ(EPERM, reading(format("w/%s", name)));
		EXPECT_EQ(0, reading("w/file"));
	}
	promising(RPATH);
	hide_name(format("%s/w", getcwd(NULL, 0)), "**/.env");
	must(chdir("w"));
	for (int i = 0; i < 17; i++)
		must(mkdir(format("%0254d", 0), 0755) ?: chdir(format("%0254d", 0)));
	make_file(".env");
	CONFINED {
		EXPECT_EQ(EPERM, reading(".env"));
	}
}

TEST_F(patterns, tell_two_policies_apart)
{
	promising(RPATH);
	hide_name("w", "other");
	confine_by_rules(DENY);
	promising(RPATH);
	hide_name("w", "file");
	confine_by_rules(DENY);
	EXPECT_EQ(EPERM, reading("w/file"));
}

static int compiling(const char *directory, const char *pattern, unsigned int kind)
{
	int error;

	by_name(kind, directory, pattern);
	error = error_of(compile_draft(&policy_draft, DENY).policy_fd);
	discard_drafts();
	return error;
}

TEST_F(patterns, must_be_well_formed)
{
	const char *const bad[] = {
		NULL, "", "/a", "a/", "a//b", "../a", ".", "*/a", "**/a/b", "**/**/a",
		format("%0256d", 0),
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(EINVAL, compiling("w", bad[i], THREADBOX_RULE_HIDE));
	EXPECT_EQ(EINVAL, compiling("w", "a", THREADBOX_RULE_WRITE));
	EXPECT_EQ(EFAULT, compiling("w", (char *)1, THREADBOX_RULE_HIDE));
	EXPECT_EQ(ENOTDIR, compiling("w/file", "a", THREADBOX_RULE_HIDE));
}

TEST_HARNESS_MAIN
