// SPDX-License-Identifier: GPL-2.0-only
/* The hooks that get no mount keep an index of mounts, which must follow each change at once. */
#include <sys/inotify.h>
#include <sys/xattr.h>

#include "common.h"
#include "rules.h"

FIXTURE(mounts) {
	struct threadbox_enter policy;
};

FIXTURE_VARIANT(mounts) {
	/* The error of a change to a file on a mount beneath "ruled", and on any other. */
	int inside, outside;
};

FIXTURE_VARIANT_ADD(mounts, write) { 0, EPERM };
FIXTURE_VARIANT_ADD(mounts, hide) { EPERM, 0 };

static void mount_with_file(const char *path)
{
	must(mount("scratch", path, "tmpfs", 0, NULL));
	make_file(format("%s/file", path));
}

/* Each test starts with a file at "plain/dir/disk/file", on a mount of its own. */
FIXTURE_SETUP(mounts)
{
	static const char *const directories[] = {
		"ruled", "ruled/disk", "plain", "plain/dir", "plain/dir/disk",
	};

	must(unshare(CLONE_NEWNS));
	enter_empty_directory();
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++)
		must(mkdir(directories[i], 0755));
	mount_with_file("plain/dir/disk");
	promising(variant->inside ? WPATH : 0);
	path_rule(variant->inside ? THREADBOX_RULE_HIDE : THREADBOX_RULE_WRITE, "ruled");
	self->policy = finish_policy(DENY);
}

FIXTURE_TEARDOWN(mounts) {}

static int touch(struct threadbox_enter policy, const char *path)
{
	int error;

	must(-enter(THREADBOX_ENTER_SCOPE, &policy));
	error = error_of(utimensat(AT_FDCWD, path, NULL, 0));
	must(-leave(policy.token));
	return error;
}

#define EXPECT_INSIDE(path)	EXPECT_EQ(variant->inside, touch(self->policy, path))
#define EXPECT_OUTSIDE(path)	EXPECT_EQ(variant->outside, touch(self->policy, path))

TEST_F(mounts, follow_a_bind_mount_and_its_end)
{
	EXPECT_OUTSIDE("plain/dir/disk/file");
	must(mount("plain/dir/disk", "ruled/disk", NULL, MS_BIND, NULL));
	EXPECT_INSIDE("ruled/disk/file");
	ASSERT_EQ(0, error_of(umount("ruled/disk")));
	EXPECT_OUTSIDE("plain/dir/disk/file");
}

TEST_F(mounts, follow_a_mount_that_is_moved)
{
	EXPECT_OUTSIDE("plain/dir/disk/file");
	must(syscall(SYS_move_mount, AT_FDCWD, "plain/dir/disk", AT_FDCWD, "ruled/disk", 0));
	EXPECT_INSIDE("ruled/disk/file");
}

TEST_F(mounts, follow_a_directory_that_is_renamed)
{
	EXPECT_OUTSIDE("plain/dir/disk/file");
	must(rename("plain/dir", "ruled/dir"));
	EXPECT_INSIDE("ruled/dir/disk/file");
	must(rename("ruled/dir", "plain/dir"));
	EXPECT_OUTSIDE("plain/dir/disk/file");
}

TEST_F(mounts, follow_a_new_root)
{
	mount_with_file("ruled/disk");
	must(mkdir("ruled/disk/new", 0755) ?: mount("new", "ruled/disk/new", "tmpfs", 0, NULL));
	must(mkdir("ruled/disk/new/ruled", 0755) ?: mkdir("ruled/disk/new/ruled/old", 0755));
	promising(variant->inside ? WPATH : 0);
	path_rule(variant->inside ? THREADBOX_RULE_HIDE : THREADBOX_RULE_WRITE,
		  "ruled/disk/new/ruled");
	self->policy = finish_policy(DENY);
	must(chroot("ruled/disk"));
	EXPECT_OUTSIDE("/file");
	must(syscall(SYS_pivot_root, "/new", "/new/ruled/old"));
	EXPECT_INSIDE("/ruled/old/file");
}

TEST_F(mounts, do_not_outlive_their_unmounting)
{
	int watcher = must(inotify_init1(IN_NONBLOCK));
	char events[256];

	mount_with_file("ruled/disk");
	must(inotify_add_watch(watcher, "ruled/disk", IN_UNMOUNT));
	EXPECT_INSIDE("ruled/disk/file");
	ASSERT_EQ(0, error_of(umount("ruled/disk")));
	EXPECT_LT(0, read(watcher, events, sizeof(events)));
}

static int remove_mount_point(int first_namespace, const char *path)
{
	must(setns(first_namespace, CLONE_NEWNS));
	return error_of(rmdir(path));
}

/* From another namespace, that detaches the mount, and no hook is told. */
TEST_F(mounts, follow_the_removal_of_a_mount_point)
{
	int first_namespace = must(open(format("/proc/%d/ns/mnt", harness_pid), O_RDONLY));

	must(mount("plain/dir/disk", "ruled/disk", NULL, MS_BIND, NULL));
	EXPECT_INSIDE("plain/dir/disk/file");
	ASSERT_EQ(0, IN_CHILD(remove_mount_point(first_namespace,
						 format("%s/ruled/disk", getcwd(NULL, 0)))));
	EXPECT_OUTSIDE("plain/dir/disk/file");
}

TEST_F(mounts, are_found_beneath_more_rules_than_an_index_takes)
{
	promising(variant->inside ? WPATH : 0);
	for (int i = 0; i < 70; i++) {
		must(mkdir(format("%d", i), 0755) ?: mkdir(format("%d/disk", i), 0755));
		mount_with_file(format("%d/disk", i));
		path_rule(variant->inside ? THREADBOX_RULE_HIDE : THREADBOX_RULE_WRITE,
			  format("%d", i));
	}
	self->policy = finish_policy(DENY);
	EXPECT_INSIDE("0/disk/file");
	EXPECT_INSIDE("69/disk/file");
	EXPECT_OUTSIDE("plain/dir/disk/file");
}

TEST_F(mounts, are_each_found_among_many)
{
	int count = scaled(500);

	for (int i = 0; i < count; i++) {
		must(mkdir(format("ruled/%d", i), 0755));
		mount_with_file(format("ruled/%d", i));
	}
	for (int i = 0; i < count; i++)
		EXPECT_INSIDE(format("ruled/%d/file", i));
	EXPECT_OUTSIDE("plain/dir/disk/file");
}

/* The rule's mounts cannot be listed from there, so what might lie beneath it is refused. */
TEST_F(mounts, of_another_namespace_fail_closed)
{
	EXPECT_OUTSIDE("plain/dir/disk/file");
	must(unshare(CLONE_NEWNS));
	EXPECT_EQ(EPERM, touch(self->policy, "plain/dir/disk/file"));
	EXPECT_OUTSIDE("plain");
	EXPECT_INSIDE("ruled/disk");
}

TEST(a_directory_on_a_mount_beneath_a_read_rule_gives_its_attributes)
{
	enter_empty_directory();
	must(mkdir("disk", 0755));
	mount_with_file("disk");
	must(setxattr("disk", "user.note", "x", 1, 0));
	may_read(".");
	confine_by_rules(DENY);
	EXPECT_EQ(1, getxattr("disk", "user.note", NULL, 0));
}

TEST_HARNESS_MAIN
