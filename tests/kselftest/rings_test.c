// SPDX-License-Identifier: GPL-2.0-only
/* A thread that owns a ring changes its layers, unless a worker or a request would carry rights. */
#include "ring.h"
#include "rules.h"

#include <glob.h>
#include <poll.h>

static int ends[2];

FIXTURE(owner) {};

FIXTURE_SETUP(owner)
{
	enter_empty_directory();
	make_file("file");
	must(pipe(ends));
	make_ring();
}

FIXTURE_TEARDOWN(owner) {}

static struct io_uring_sqe opening(const char *path)
{
	return (struct io_uring_sqe){
		.opcode = IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = (long)path,
	};
}

/* This request stays in flight, without a worker, until wake() is called. */
static struct io_uring_sqe waiting(int flags)
{
	return (struct io_uring_sqe){
		.opcode = IORING_OP_POLL_ADD, .fd = ends[0], .poll32_events = POLLIN,
		.flags = flags,
	};
}

static void start_waiting(void)
{
	*request = waiting(0);
	start_requests(1);
}

static int wake(void)
{
	must(write(ends[1], "", 1));
	return next_result();
}

static void start_worker(void)
{
	request->flags = IOSQE_ASYNC;
	must(submit());
}

TEST_F(owner, is_confined_and_so_are_its_requests)
{
	ASSERT_EQ(0, submit());
	ASSERT_EQ(0, declare(0, DENY));
	*request = opening("file");
	EXPECT_EQ(-EPERM, submit());
}

TEST_F(owner, enters_and_leaves_scopes)
{
	__u64 token;

	ASSERT_EQ(0, submit());
	token = scope(0, DENY);
	*request = opening("file");
	EXPECT_EQ(-EPERM, submit());
	ASSERT_EQ(0, leave(token));
	*request = opening("file");
	EXPECT_LE(0, submit());
	EXPECT_EQ(0, leave(enter_step(0, DENY)));
}

TEST_F(owner, an_earlier_request_may_stay_in_flight_or_end)
{
	__u64 token;

	start_waiting();
	EXPECT_EQ(0, leave(scope(0, KILL)));
	token = scope(0, KILL);
	EXPECT_EQ(POLLIN, wake());
	EXPECT_EQ(0, leave(token));
}

TEST_F(owner, a_request_that_has_ended_seals_nothing)
{
	__u64 token = scope(0, DENY);

	start_waiting();
	EXPECT_EQ(POLLIN, wake());
	EXPECT_EQ(0, leave(token));
}

TEST_F(owner, a_request_in_flight_seals_the_scope)
{
	__u64 token;

	start_waiting();
	token = scope(0, DENY);
	request[0] = waiting(IOSQE_IO_LINK);
	request[1] = opening("file");
	start_requests(2);
	EXPECT_EQ(EBUSY, leave(token));
	EXPECT_EQ(1, state().layers);
	EXPECT_EQ(0, state().scopes);
	EXPECT_EQ(POLLIN, wake());
	EXPECT_EQ(POLLIN, next_result());
	EXPECT_EQ(-EPERM, next_result());
}

TEST_F(owner, a_worker_from_inside_seals_the_scope)
{
	__u64 token = enter_step(0, DENY);

	start_worker();
	EXPECT_EQ(EBUSY, leave(token));
	EXPECT_EQ(EPERM, try_reading());
}

TEST_F(owner, an_earlier_worker_keeps_it_out)
{
	start_worker();
	EXPECT_EQ(EBUSY, declare(0, KILL));
	EXPECT_EQ(EBUSY, promise("rpath"));
	EXPECT_EQ(EBUSY, enter_once(THREADBOX_ENTER_SCOPE, policy_of(0, DENY)));
	EXPECT_EQ(0, state().layers);
}

static int open_on_worker(void)
{
	*request = opening("file");
	request->flags = IOSQE_ASYNC;
	return submit();
}

/* A worker frees a request, and becomes free itself, just after it has posted the result. */
static void wait_until_worker_sleeps(void)
{
	glob_t states;
	bool is_running;

	do {
		is_running = false;
		insist(!glob("/proc/self/task/*/stat", 0, NULL, &states));
		for (size_t i = 0; i < states.gl_pathc; i++) {
			const char *text = read_text(states.gl_pathv[i]);

			is_running |= strstr(text, "(iou-wrk") && !strstr(text, ") S ");
		}
		globfree(&states);
	} while (is_running);
}

TEST_F(owner, an_earlier_worker_is_suspended_until_the_last_step_ends)
{
	__u64 first, second;

	/* A request of the same kind finds this worker free, and starts no other. */
	must(open_on_worker());
	wait_until_worker_sleeps();
	first = enter_step(RPATH, KILL);
	second = enter_step(RPATH, KILL);
	ASSERT_EQ(0, leave(first));
	EXPECT_EQ(-EPERM, open_on_worker());
	wait_until_worker_sleeps();
	ASSERT_EQ(0, leave(second));
	EXPECT_LE(0, open_on_worker());
}

TEST_F(owner, a_worker_stays_suspended_by_a_sealed_step)
{
	__u64 token;

	must(open_on_worker());
	wait_until_worker_sleeps();
	token = enter_step(RPATH, DENY);
	start_waiting();
	ASSERT_EQ(EBUSY, leave(token));
	ASSERT_EQ(0, leave(enter_step(RPATH, DENY)));
	EXPECT_EQ(-EPERM, open_on_worker());
}

TEST_F(owner, complain_mode_is_never_in_the_way)
{
	__u64 token = scope(0, COMPLAIN);

	start_worker();
	start_waiting();
	EXPECT_EQ(0, leave(token));
	EXPECT_EQ(0, leave(scope(0, COMPLAIN)));
}

static void *use_ring_in_a_scope(void *unused)
{
	must(submit());
	return (void *)(long)leave(scope(0, DENY));
}

TEST_F(owner, its_worker_is_not_in_another_threads_way)
{
	start_worker();
	EXPECT_EQ(0, in_thread(use_ring_in_a_scope, NULL));
}

TEST(a_polling_thread_keeps_its_maker_out_until_it_ends)
{
	struct io_uring_params polled = { .flags = IORING_SETUP_SQPOLL };
	int fd = must(syscall(SYS_io_uring_setup, 1, &polled));
	struct threadbox_step work = { policy_of(0, DENY) };

	EXPECT_EQ(EBUSY, declare(0, DENY));
	EXPECT_EQ(EBUSY, error_of(sized(THREADBOX_ENTER_STEP, &work)));
	close(fd);
	/* The harness ends this wait if the thread is never let in. */
	while (declare(0, DENY) == EBUSY)
		usleep(10000);
	EXPECT_EQ(EPERM, try_reading());
}

static void mount_overlay(void)
{
	must(mkdir("lower", 0755) ?: mkdir("lower/dir", 0755) ?: mkdir("merged", 0755));
	must(mkdir("upper", 0755) ?: mkdir("work", 0755));
	make_file("lower/dir/file");
	make_file("lower/dir/deleted");
	must(mount("test", "merged", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work"));
}

/* Each of these makes overlayfs work in its layers, which no rule names. */
static int work_on_overlay(void)
{
	char entries[1024];
	__u64 token;

	may_write("merged");
	token = scope_from(finish_policy(KILL));
	must(open("merged/dir/file", O_RDWR));
	must(unlink("merged/dir/deleted"));
	must(mkdir("merged/dir/new", 0755));
	must(syscall(SYS_getdents64, must(open("merged/dir", O_RDONLY)), entries, sizeof(entries)));
	return leave(token);
}

TEST_F(owner, works_on_overlayfs)
{
	mount_overlay();
	start_waiting();
	EXPECT_EQ(0, work_on_overlay());
}

TEST_F(owner, works_on_overlayfs_after_a_fork)
{
	mount_overlay();
	start_waiting();
	ASSERT_EQ(0, IN_CHILD(0));
	EXPECT_EQ(0, work_on_overlay());
}

TEST_F(owner, works_on_overlayfs_once_its_older_requests_have_ended)
{
	mount_overlay();
	start_waiting();
	must(setgroups(1, &(gid_t){ NOBODY }));
	wake();
	EXPECT_EQ(0, work_on_overlay());
}

/* The open keeps the thread's credentials, as the worker has seen it, but runs on the thread. */
static void *open_with_older_credentials(void *changes)
{
	may_read("/proc");
	promising(ID);
	confine_by_rules(DENY);
	request[0] = waiting(IOSQE_ASYNC | IOSQE_IO_LINK);
	request[1] = opening("file");
	start_requests(2);
	for (gid_t group = 1; group <= (long)changes; group++)
		must(syscall(SYS_setgroups, 1, &group));
	/* The worker has to find the pipe empty, or it would go on to the open itself. */
	while (!strstr(read_text(format("/proc/self/fdinfo/%d", ring_fd)), "  op=6,"))
		usleep(10000);
	must(wake());
	return (void *)(long)next_result();
}

TEST_F(owner, borrowed_credentials_do_not_pass_for_a_filesystems)
{
	EXPECT_EQ(-EPERM, in_thread(open_with_older_credentials, (void *)1));
}

TEST_F(owner, nor_do_they_after_a_second_change)
{
	EXPECT_EQ(-EPERM, in_thread(open_with_older_credentials, (void *)2));
}

TEST_HARNESS_MAIN
