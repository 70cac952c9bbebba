// SPDX-License-Identifier: GPL-2.0-only
/* A ring does nothing for a confined thread that the system call would not. */
#include "ring.h"

#include <sys/xattr.h>

FIXTURE(sibling) {};

FIXTURE_VARIANT(sibling) {
	unsigned int promise;
	int open_flags;
	int request_flags;
	bool personality;
};

FIXTURE_VARIANT_ADD(sibling, in_line) { RPATH, O_RDONLY };
FIXTURE_VARIANT_ADD(sibling, worker) { RPATH, O_RDONLY, IOSQE_ASYNC };
FIXTURE_VARIANT_ADD(sibling, worker_truncates) { WPATH, O_WRONLY | O_TRUNC, IOSQE_ASYNC };
FIXTURE_VARIANT_ADD(sibling, other_credentials) { RPATH, O_RDONLY, 0, true };

FIXTURE_SETUP(sibling)
{
	enter_empty_directory();
	make_file("file");
	make_ring();
	*request = (struct io_uring_sqe){
		.opcode = IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = (long)"file",
		.open_flags = variant->open_flags, .flags = variant->request_flags,
	};
	if (variant->personality)
		request->personality = must(syscall(SYS_io_uring_register, ring_fd,
						    IORING_REGISTER_PERSONALITY, NULL, 0));
}

FIXTURE_TEARDOWN(sibling) {}

static void *submit_confined(void *promises)
{
	confine((long)promises, DENY);
	return (void *)(long)submit();
}

TEST_F(sibling, the_ring_keeps_to_the_promises)
{
	EXPECT_EQ(-EPERM, in_thread(submit_confined, (void *)(long)(ALL & ~variant->promise)));
	EXPECT_EQ(4, status_of("file").st_size);
}

TEST_F(sibling, the_ring_works_within_them)
{
	long result = in_thread(submit_confined, (void *)(long)variant->promise);

	/* Borrowed credentials are never allowed. */
	EXPECT_EQ(variant->personality ? -EPERM : 0, result < 0 ? result : 0);
}

TEST(driver_commands_are_refused)
{
	make_ring();
	*request = (struct io_uring_sqe){
		.opcode = IORING_OP_URING_CMD, .fd = must(open("/dev/null", O_RDWR)),
	};
	EXPECT_EQ(-EPERM, in_thread(submit_confined, (void *)(long)ALL));
}

TEST(overlayfs_still_hides_deleted_files_from_a_rings_owner)
{
	enter_empty_directory();
	must(mkdir("lower", 0755) ?: mkdir("lower/dir", 0755) ?: mkdir("merged", 0755));
	must(mkdir("upper", 0755) ?: mkdir("upper/dir", 0755) ?: mkdir("work", 0755));
	make_file("lower/dir/deleted");
	must(setxattr("upper/dir", "trusted.overlay.opaque", "y", 1, 0));
	must(mount("test", "merged", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work"));
	make_ring();
	ASSERT_EQ(0, enter_once(THREADBOX_RESTRICT_PROCESS, policy_of(RPATH | WPATH, KILL)));
	EXPECT_TRUE(exists("merged/dir"));
	EXPECT_FALSE(exists("merged/dir/deleted"));
}

TEST_HARNESS_MAIN
