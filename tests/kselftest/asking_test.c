// SPDX-License-Identifier: GPL-2.0-only
/* Within a run, access() says no only where open() would, and that is no violation. */
#include "common.h"
#include "rules.h"

static int start(struct threadbox_enter policy)
{
	struct threadbox_run arguments = {
		.ceiling = policy, .events_fd = must(open(CONTROL "events", O_RDONLY | O_CLOEXEC)),
	};

	return error_of(prctl(PR_THREADBOX, THREADBOX_START_RUN, &arguments, 0, 0));
}

static int writing(struct threadbox_enter policy, const char *path)
{
	return IN_CHILD(start(policy) ?: exec_and("ask_to_write", path));
}

static int reading(struct threadbox_enter policy, const char *path)
{
	return IN_CHILD(start(policy) ?: exec_and("ask_to_read", path));
}

TEST(promises_decide)
{
	enter_empty_directory();
	EXPECT_EQ(EACCES, writing(policy_of(RPATH, KILL), "."));
	EXPECT_EQ(0, writing(policy_of(RPATH, KILL), "/dev/null"));
	EXPECT_EQ(0, writing(policy_of(RPATH, COMPLAIN), "."));
	EXPECT_EQ(0, writing(policy_of(WPATH, KILL), "."));
}

TEST(rules_decide)
{
	struct threadbox_enter policy;

	enter_empty_directory();
	must(mkdir("rw", 0755) ?: mkdir("rw/mounted", 0755) ?: mkdir("rw/bound", 0755));
	must(mkdir("source", 0755) ?: mkdir("scratch", 0755));
	must(mount("scratch", "rw/mounted", "tmpfs", 0, NULL));
	must(mount("source", "rw/bound", NULL, MS_BIND, NULL));
	make_file("rw/island");
	make_file("rw/hidden");
	make_file("rw/linked");
	must(link("rw/linked", "linked"));
	may_write("rw");
	may_read("rw/island");
	hide("rw/hidden");
	scratch_in("scratch");
	policy = finish_policy(KILL);
	EXPECT_EQ(0, writing(policy, "rw") ?: writing(policy, "rw/linked"));
	EXPECT_EQ(0, writing(policy, "rw/mounted") ?: writing(policy, "rw/bound"));
	EXPECT_EQ(0, writing(policy, "scratch") ?: reading(policy, "rw/island"));
	EXPECT_EQ(EACCES, writing(policy, "."));
	EXPECT_EQ(EACCES, writing(policy, "linked"));
	EXPECT_EQ(EACCES, writing(policy, "source"));
	EXPECT_EQ(EACCES, writing(policy, "rw/island"));
	EXPECT_EQ(EACCES, reading(policy, "rw/hidden"));
}

TEST(a_thread_outside_a_run_hears_of_permissions_alone)
{
	enter_empty_directory();
	confine(RPATH, KILL);
	EXPECT_EQ(0, error_of(access(".", W_OK)));
}

TEST_HARNESS_MAIN
