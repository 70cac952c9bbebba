// SPDX-License-Identifier: GPL-2.0-only
/* Rules on paths follow objects, whatever the spelling. */
#include "tree.h"

#include <sys/xattr.h>

static const struct timespec long_ago[2] = { { .tv_sec = 1 }, { .tv_sec = 1 } };
static int held;

static void usual(void)
{
	may_read("ro");
	may_write("rw");
	may_write("rw2");
	may_read("rw/up/island");
	hide("rw/up/hidden");
}

static void hiding(void)
{
	promising(RPATH | WPATH);
	hide("rw/up/hidden");
}

static void write_only(void)
{
	promising(WPATH);
	may_read("ro");
}

static void holding(const char *path, int flags)
{
	held = must(open(path, flags));
	usual();
}

static char *held_path(void)
{
	return format("/proc/self/fd/%d", held);
}

static int exchange(const char *one, const char *other)
{
	return renameat2(AT_FDCWD, one, AT_FDCWD, other, RENAME_EXCHANGE);
}

static void bind_mount(const char *from, const char *to)
{
	must(mount(from, to, NULL, MS_BIND, NULL));
}

static void mount_tmpfs(const char *path)
{
	must(mount("scratch", path, "tmpfs", 0, NULL));
}

static void mount_with_file(const char *path)
{
	mount_tmpfs(path);
	make_file(format("%s/file", path));
	must(setxattr(format("%s/file", path), "user.old", "x", 1, 0));
}

static void hidden_in_a_mount(void)
{
	mount_tmpfs("ro/sub");
	must(mkdir("ro/sub/hidden", 0755));
	promising(RPATH | WPATH);
	hide("ro/sub/hidden");
}

/* Shows "ro" at "out". */
static void overlay(void)
{
	must(mkdir("upper", 0755));
	must(mkdir("work", 0755));
	must(mount("overlay", "out", "overlay", 0, "lowerdir=ro,upperdir=upper,workdir=work"));
}

ALLOWED(read, usual(), read_file("ro/sub/file"));
ALLOWED(list, usual(), list("ro"));
ALLOWED(read_one_file, may_read("out/file"), read_file("out/file"));
ALLOWED(write_one_file, may_write("out/file"), write_file("out/file"));
STOPPED(beside_one_file, may_write("out/file"), write_file("out/new"));
STOPPED(read_outside, usual(), read_file("out/file"), .logged = " path=%s/out/file\n");
STOPPED(list_parent, usual(), list("."));
STOPPED(write_outside, usual(), write_file("out/file"), .logged = " path=%s/out/file\n");
STOPPED(create_outside, usual(), write_file("out/a b\n"), .logged = "=%s/out/a\\x20b\\x0a\n");
STOPPED(write_readable, usual(), write_file("ro/file"));
STOPPED(truncate_readable, usual(), open("ro/file", O_RDONLY | O_TRUNC));
STOPPED(unlink_readable, usual(), unlink("ro/file"));
STOPPED(mkdir_readable, usual(), mkdir("ro/new", 0755));
STOPPED(chmod_readable, usual(), chmod("ro/file", 0700));
STOPPED(times_readable, usual(), utimensat(AT_FDCWD, "ro/file", long_ago, 0));
STOPPED(xattr_readable, usual(), setxattr("ro/file", "user.new", "x", 1, 0));
STOPPED(unnamed_readable, usual(), open("ro", O_RDWR | O_TMPFILE, 0644));
ALLOWED(promise_adds_to_rule, write_only(), open("ro/file", O_RDWR));

ALLOWED(work_read, usual(), read_file("rw/sub/file"));
ALLOWED(work_create, usual(), write_file("rw/sub/new"));
ALLOWED(work_truncate, usual(), truncate("rw/file", 0));
ALLOWED(work_remove, usual(), unlink("rw/sub/file") ?: rmdir("rw/sub"));
ALLOWED(work_symlink, usual(), symlink("file", "rw/new"));
ALLOWED(work_owner, usual(), chmod("rw/file", 0600) ?: chown("rw/file", NOBODY, -1));
ALLOWED(work_times, usual(), utimensat(AT_FDCWD, "rw/file", long_ago, 0));
ALLOWED(work_xattr, usual(), setxattr("rw/file", "user.new", "x", 1, 0));
ALLOWED(work_rename, usual(), mkdir("rw/new", 0755) ?: rename("rw/file", "rw/new/file"));
ALLOWED(work_link, usual(), mkdir("rw/new", 0755) ?: link("rw/file", "rw/new/file"));
ALLOWED(work_move_directory, usual(), rename("rw/sub", "rw/up/sub"));
ALLOWED(work_across_trees, usual(), rename("rw/file", "rw2/new"));
ALLOWED(work_exchange, usual(), exchange("rw/sub", "rw2/file"));
ALLOWED(work_name_unnamed, usual(),
	(held = open("rw", O_RDWR | O_TMPFILE, 0644),
	 linkat(AT_FDCWD, held_path(), AT_FDCWD, "rw/sub/new", AT_SYMLINK_FOLLOW)));

STOPPED(symlink_out, usual(), read_file("rw/to_out"), .logged = " path=%s/out/file\n");
STOPPED(symlink_dangling, usual(), write_file("rw/dangling"));
ALLOWED(symlink_in, usual(), read_file("out/to_ro"));
ALLOWED(rule_on_symlink, may_read("out/to_ro"), read_file("ro/file"));
STOPPED(dot_dot_out, usual(), read_file("ro/sub/../../out/file"), .logged = "=%s/out/file\n");
ALLOWED(dot_dot_in, usual(), read_file("out/../ro/file"));
STOPPED(held_directory, holding("out", O_RDONLY), openat(held, "file", O_RDONLY));
STOPPED(proc_fd_outside, holding("out/file", O_PATH), read_file(held_path()));
STOPPED(proc_fd_upgrade, holding("ro/file", O_RDONLY), write_file(held_path()));
STOPPED(proc_cwd, (usual(), may_read("/proc")), read_file("/proc/self/cwd/out/file"));
ALLOWED(proc_fd_inside, holding("ro/file", O_PATH), read_file(held_path()));

STOPPED(link_in, usual(), link("out/file", "rw/new"));
QUIET(link_readable, usual(), link("ro/file", "rw/new"), EXDEV);
QUIET(link_gains_read, write_only(), link("out/file", "ro/new"), EXDEV);
STOPPED(link_out, usual(), link("rw/file", "out/new"));
STOPPED(rename_in, usual(), rename("out/file", "rw/new"));
STOPPED(rename_out, usual(), rename("rw/file", "out/new"));
STOPPED(rename_readable, usual(), rename("ro/file", "rw/new"));
QUIET(rename_gains_read, write_only(), rename("out/file", "ro/new"), EXDEV);
QUIET(directory_gains_read, write_only(), rename("out", "ro/new"), EXDEV);
ALLOWED(rename_loses_read, write_only(), rename("ro/file", "out/new"));
QUIET(exchange_gains_read, write_only(), exchange("out/file", "ro/file"), EXDEV);
QUIET(exchange_gains_read_back, write_only(), exchange("ro/file", "out/file"), EXDEV);
STOPPED(exchange_readable, usual(), exchange("rw/file", "ro/file"));

ALLOWED(island_read, usual(), read_file("rw/up/island/file"));
STOPPED(island_write, usual(), write_file("rw/up/island/file"));
STOPPED(island_rename, usual(), rename("rw/up/island", "rw/up/new"));
STOPPED(island_rename_above, usual(), rename("rw/up", "rw/new"));
STOPPED(island_exchange_above, usual(), exchange("rw/sub", "rw/up"));
STOPPED(island_file_unlink, (usual(), may_read("rw/file")), unlink("rw/file"));
STOPPED(island_file_replace, (usual(), may_read("rw/file")), rename("rw/sub/file", "rw/file"));
QUIET(island_link, usual(), link("rw/up/island/file", "rw/new"), EXDEV);
ALLOWED(write_beneath_read, (usual(), may_write("ro/sub")), write_file("ro/sub/new"));

STOPPED(hide_beats_rule, usual(), read_file("rw/up/hidden/inner/file"));
STOPPED(hide_beats_rpath, hiding(), read_file("rw/up/hidden/file"));
STOPPED(hide_beats_wpath, hiding(), write_file("rw/up/hidden/new"));
STOPPED(hide_list, hiding(), list("rw/up/hidden"));
STOPPED(hide_times, hiding(), utimensat(AT_FDCWD, "rw/up/hidden/file", long_ago, 0));
STOPPED(hide_rename, hiding(), rename("rw/up/hidden", "new"));
STOPPED(hide_rename_above, hiding(), rename("rw", "new"));
STOPPED(hide_rename_out_of, hiding(), rename("rw/up/hidden/file", "new"));
STOPPED(hide_file_unlink, (hiding(), hide("ro/file")), unlink("ro/file"));
STOPPED(hide_file_replace, (hiding(), hide("ro/file")), rename("out/file", "ro/file"));
STOPPED(hide_file_other_name, (must(link("ro/file", "new")), hiding(), hide("ro/file")),
	read_file("new"));
STOPPED(hide_link_out_of, hiding(), link("rw/up/hidden/file", "new"));
ALLOWED(hide_leaves_the_rest, hiding(), write_file("rw/up/file"));
ALLOWED(read_beneath_hide, (usual(), may_read("rw/up/hidden/inner")),
	read_file("rw/up/hidden/inner/file"));
STOPPED(read_beneath_hide_is_no_write, (usual(), may_read("rw/up/hidden/inner")),
	write_file("rw/up/hidden/inner/file"));
ALLOWED(write_beneath_hide, (usual(), may_write("rw/up/hidden/inner")),
	write_file("rw/up/hidden/inner/new"));

ALLOWED(bind_of_granted, (bind_mount("ro", "out"), usual()), read_file("out/file"));
STOPPED(bind_of_readable, (bind_mount("ro", "rw/sub"), usual()), write_file("rw/sub/file"));
STOPPED(bind_of_hidden, (bind_mount("rw/up/hidden", "out"), hiding()), read_file("out/file"));
STOPPED(bind_from_within_hidden, (bind_mount("rw/up/hidden/inner", "rw/sub"), usual()),
	read_file("rw/sub/file"));
STOPPED(bind_from_within_island, (bind_mount("rw/up/island/file", "rw/file"), usual()),
	write_file("rw/file"));
ALLOWED(mount_beneath_write, (mount_tmpfs("rw/sub"), usual()), write_file("rw/sub/new"));
ALLOWED(times_in_mount_beneath_write, (mount_with_file("rw/sub"), usual()),
	utimensat(AT_FDCWD, "rw/sub/file", long_ago, 0));
ALLOWED(xattr_in_mount_beneath_write, (mount_with_file("rw/sub"), usual()),
	setxattr("rw/sub/file", "user.new", "x", 1, 0));
ALLOWED(times_in_bind_beneath_write, (bind_mount("out", "rw/sub"), usual()),
	utimensat(AT_FDCWD, "rw/sub/file", long_ago, 0));
ALLOWED(xattr_in_mount_beneath_read, (mount_with_file("ro/sub"), usual()),
	getxattr("ro/sub/file", "user.old", outcome->data, 1));
STOPPED(times_in_mount_beneath_read, (mount_with_file("ro/sub"), usual()),
	utimensat(AT_FDCWD, "ro/sub/file", long_ago, 0));
STOPPED(times_in_mount_beneath_island, (mount_with_file("rw/up/island"), usual()),
	utimensat(AT_FDCWD, "rw/up/island/file", long_ago, 0));
STOPPED(times_beside_a_bound_directory, (bind_mount("ro/sub", "rw/sub"), may_write("rw")),
	utimensat(AT_FDCWD, "ro/file", long_ago, 0));
STOPPED(times_in_another_mount, (mount_tmpfs("rw/sub"), mount_with_file("out"), usual()),
	utimensat(AT_FDCWD, "out/file", long_ago, 0));
ALLOWED(times_beside_mount_beneath_hide,
	(mount_tmpfs("rw/up/hidden/inner"), mount_with_file("out"), hiding()),
	utimensat(AT_FDCWD, "out/file", long_ago, 0));
STOPPED(mount_beneath_hide, (mount_tmpfs("rw/up/hidden/inner"), hiding()),
	write_file("rw/up/hidden/inner/new"));
QUIET(times_in_mount_beneath_hide, (mount_with_file("rw/up/hidden/inner"), hiding()),
	utimensat(AT_FDCWD, "rw/up/hidden/inner/file", long_ago, 0), EPERM);
STOPPED(hide_beats_baseline_in_a_mount,
	(mount_with_file("rw/up/hidden/inner"), hide("rw/up/hidden"), in_baseline(),
	 grant(WRITE, "rw/up/hidden/inner", NULL, 0)),
	utimensat(AT_FDCWD, "rw/up/hidden/inner/file", long_ago, 0));
STOPPED(rename_above_mount_with_hidden, hidden_in_a_mount(), rename("ro", "new"));
ALLOWED(rename_beside_mount_with_hidden, hidden_in_a_mount(), rename("out", "new"));

ALLOWED(overlay_read, (overlay(), may_read("out")), read_file("out/sub/file"));
ALLOWED(overlay_copy_up, (overlay(), may_write("out")), write_file("out/sub/file"));
ALLOWED(overlay_whiteout, (overlay(), may_write("out")), rename("out/file", "out/sub/new"));
STOPPED(overlay_readable, (overlay(), may_read("out")), write_file("out/file"));
STOPPED(overlay_grants_no_layer, (overlay(), may_read("out")), read_file("ro/file"));
STOPPED(layer_grants_no_overlay, (overlay(), may_read("ro")), read_file("out/file"));
STOPPED(overlay_hide, (overlay(), may_read("out"), hide("out/sub")), read_file("out/sub/file"));

static void programs(void)
{
	static const char *const copies[] = { "ro/program", "out/program" };
	static char image[4 << 20];
	size_t size;

	held = helper_fd;
	size = must(read(must(open(held_path(), O_RDONLY)), image, sizeof(image)));
	for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
		close(must(creat(copies[i], 0755)));
		must(-write_bytes(copies[i], image, size));
	}
	close(must(creat("ro/script", 0755)));
	must(-write_text("ro/script", "#!out/program\n"));
	promising(PROC);
	grant(EXECUTE, "ro", NULL, 0);
}

static int run_status(const char *path)
{
	pid_t child = must(fork());

	if (!child) {
		execl(path, path, NULL);
		_exit(errno == EPERM ? 254 : 253);
	}
	return fate_of(child);
}

ALLOWED(execute_reads_programs, programs(), read_file("ro/program"));
STOPPED(execute_reads_no_data, programs(), read_file("ro/file"));
QUIET(link_into_execute, (programs(), promising(PROC | WPATH)), link("out/file", "ro/new"), EXDEV);

TEST(execute_limits_children)
{
	enter_empty_directory();
	prepare_world();
	programs();
	may_read(".");
	EXPECT_EQ(255, run_status("out/program"));
	confine_by_rules(DENY);
	EXPECT_EQ(PROC, run_status("ro/program"));
	EXPECT_EQ(254, run_status("out/program"));
	/* An interpreter comes with its script. */
	EXPECT_EQ(PROC, run_status("ro/script"));
}

TEST(hidden_interpreter)
{
	enter_empty_directory();
	prepare_world();
	programs();
	hide("out");
	confine_by_rules(DENY);
	EXPECT_EQ(254, run_status("ro/script"));
}

TEST(execute_kills)
{
	enter_empty_directory();
	prepare_world();
	programs();
	must(link("ro/program", "rw/other"));
	confine_by_rules(KILL);
	EXPECT_EQ(PROC, run_status("ro/program"));
	EXPECT_EQ(KILLED, run_status("rw/other"));
}

TEST(rule_follows_its_object)
{
	struct threadbox_enter policy;

	enter_empty_directory();
	prepare_world();
	may_read("ro");
	policy = finish_policy(DENY);
	must(exchange("ro", "out"));
	ASSERT_EQ(0, enter(THREADBOX_DECLARE, &policy));
	EXPECT_EQ(0, error_of(open("out/file", O_RDONLY)));
	EXPECT_EQ(EPERM, error_of(open("ro/file", O_RDONLY)));
}

TEST(layers_intersect)
{
	enter_empty_directory();
	prepare_world();
	usual();
	confine_by_rules(DENY);
	may_read("rw");
	may_read("out");
	confine_by_rules(DENY);
	EXPECT_EQ(0, error_of(open("rw/file", O_RDONLY)));
	EXPECT_EQ(EPERM, error_of(open("rw/file", O_WRONLY)));
	EXPECT_EQ(EPERM, error_of(open("ro/file", O_RDONLY)));
	EXPECT_EQ(EPERM, error_of(open("out/file", O_RDONLY)));
}

TEST_HARNESS_MAIN
