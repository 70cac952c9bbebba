// SPDX-License-Identifier: GPL-2.0-only
/* Under a SCRATCH rule a sandbox may make files, and use those that are newer than itself. */
#include "tree.h"

#include <time.h>

/* Birth times move once a tick, so a file is only older than a sandbox after the next. */
static void wait_for_tick(void)
{
	struct timespec start, now;

	must(clock_gettime(CLOCK_REALTIME, &start));
	do {
		usleep(1000);
		must(clock_gettime(CLOCK_REALTIME_COARSE, &now));
	} while ((now.tv_sec - start.tv_sec) * 1000000000LL + now.tv_nsec <= start.tv_nsec);
}

static void scratch(void)
{
	wait_for_tick();
	scratch_in("rw");
}

static long make_and_use(const char *path)
{
	if (write_file(path) < 0 || read_file(path) < 0)
		return -1;
	return chmod(path, 0600) ?: utimensat(AT_FDCWD, path, NULL, 0) ?: truncate(path, 0) ?:
	       unlink(path);
}

static long make_tree(void)
{
	return mkdir("rw/a", 0755) ?: mkdir("rw/a/b", 0755) ?: make_and_use("rw/a/b/file") ?:
	       close(list("rw/a/b")) ?: rename("rw/a/b", "rw/c") ?: rmdir("rw/c") ?: rmdir("rw/a");
}

static void on_overlayfs(void)
{
	must(mkdir("upper", 0755) ?: mkdir("work", 0755));
	must(mount("test", "rw", "overlay", 0, "lowerdir=rw,upperdir=upper,workdir=work"));
}

ALLOWED(file, scratch(), make_and_use("rw/new"));
ALLOWED(tree, scratch(), make_tree());
ALLOWED(unnamed_file, scratch(), open("rw", O_TMPFILE | O_RDWR, 0600));
ALLOWED(link, scratch(), write_file("rw/new") < 0 ? -1 : link("rw/new", "rw/second"));
ALLOWED(move_to_a_write_rule, (scratch(), may_write("rw2")),
	write_file("rw/new") < 0 ? -1 : rename("rw/new", "rw2/new"));
ALLOWED(overlayfs, (on_overlayfs(), scratch()), make_and_use("rw/new") ?: make_tree());
STOPPED(overlayfs_older, (on_overlayfs(), scratch()), write_file("rw/file"));
STOPPED(list, scratch(), list("rw"));
STOPPED(read_older, scratch(), read_file("rw/file"));
STOPPED(write_older, scratch(), write_file("rw/file"));
STOPPED(remove_older, scratch(), unlink("rw/file"));
STOPPED(touch_older, scratch(), utimensat(AT_FDCWD, "rw/file", NULL, 0));
STOPPED(rename_older, scratch(), rename("rw/file", "rw/new"));
STOPPED(link_older, scratch(), link("rw/file", "rw/new"));
STOPPED(list_older, scratch(), list("rw/sub"));
STOPPED(create_in_older, scratch(), write_file("rw/sub/new"));
STOPPED(create_outside, scratch(), write_file("out/new"));
STOPPED(create_through_a_symlink, scratch(), write_file("rw/dangling"));
ALLOWED(an_outer_rule_still_grants, (scratch(), may_read(".")), read_file("rw/file"));
QUIET(move_older_in, (scratch(), promising(WPATH)), rename("out/file", "rw/new"), EXDEV);

FIXTURE(work) {
	__s64 began;
};

FIXTURE_SETUP(work)
{
	enter_empty_directory();
	prepare_world();
	scratch();
	must(-leave(step_from(finish_policy(DENY), &self->began)));
}

FIXTURE_TEARDOWN(work) {}

static __u64 step_with_scratch(const char *directory, __s64 *began)
{
	wait_for_tick();
	scratch_in(directory);
	return step_from(finish_policy(DENY), began);
}

TEST_F(work, its_steps_share_their_files_but_not_with_later_work)
{
	__u64 token = step_with_scratch("rw", &self->began);

	must(creat("rw/new", 0644));
	must(-leave(token));
	token = step_with_scratch("rw", &self->began);
	EXPECT_EQ(0, error_of(open("rw/new", O_RDWR)));
	must(-leave(token));
	step_with_scratch("rw", &(__s64){ 0 });
	EXPECT_EQ(EPERM, error_of(open("rw/new", O_RDWR)));
}

TEST_F(work, a_new_tree_in_an_older_directory_is_out_of_reach)
{
	must(mkdir("rw/sub/new", 0755));
	make_file("rw/sub/new/file");
	step_with_scratch("rw", &self->began);
	EXPECT_EQ(EPERM, error_of(open("rw/sub/new/file", O_RDONLY)));
}

TEST_F(work, a_new_mount_is_out_of_reach)
{
	must(mount("test", "rw/sub", "tmpfs", 0, NULL));
	step_with_scratch("rw", &self->began);
	EXPECT_EQ(EPERM, error_of(creat("rw/sub/new", 0644)));
	EXPECT_EQ(EPERM, error_of(list("rw/sub")));
}

TEST_F(work, the_directory_cannot_be_listed_even_if_it_is_new)
{
	must(mkdir("new", 0755));
	step_with_scratch("new", &self->began);
	EXPECT_EQ(EPERM, error_of(list("new")));
	EXPECT_EQ(0, error_of(creat("new/file", 0644)));
}

TEST_HARNESS_MAIN
