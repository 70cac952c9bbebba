// SPDX-License-Identifier: MIT
/* The policy for a piece of work, and its steps. */

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "support.h"

static bool has_text(const struct threadbox_policy *policy, const char *expected)
{
	char *text = threadbox_policy_text(policy);
	bool same = !strcmp(text, expected);

	free(text);
	return same;
}

static int begin(struct threadbox_policy *policy, struct threadbox_scope *step)
{
	int64_t began = 0;

	return threadbox_step_enter(policy, &began, step);
}

CASE(work_gets_its_defaults_and_the_original_stays)
{
	struct threadbox_policy *policy = compiled("rpath");
	struct threadbox_policy *work = threadbox_policy_for_work(policy);

	CHECK(has_text(work, "version = 1\npromises = rpath threading\non_violation = deny\n"
		       "inherit = true\ncheck_peers = true\n"));
	CHECK(has_text(policy, "version = 1\npromises = rpath\n"));
	CHECK(threadbox_policy_set(work, "name", "not compiled yet") == 0);
	CHECK(!threadbox_policy_for_work(NULL) && errno == EINVAL);
}

CASE(work_keeps_the_options_that_were_set)
{
	struct threadbox_policy *policy = threadbox_policy_new("", NULL), *work;
	struct threadbox_scope step;
	pid_t child;

	CHECK(threadbox_policy_set(policy, "on_violation", "kill") == 0);
	CHECK(threadbox_policy_set(policy, "inherit", "false") == 0);
	work = threadbox_policy_for_work(policy);
	child = fork();
	if (!child) {
		CHECK(begin(work, &step) == 0);
		CHECK(!threadbox_can_start_thread());
		can_read("/etc/passwd");
		_exit(0);
	}
	CHECK(status_of(child) == SIGKILL);
}

static void *read_in_thread(void *unused)
{
	return can_read("/etc/passwd") ? "read" : unused;
}

CASE(a_thread_that_work_starts_is_confined)
{
	struct threadbox_policy *work = threadbox_policy_for_work(threadbox_policy_new("", NULL));
	struct threadbox_scope step;
	pthread_t thread;
	void *result;

	CHECK(begin(work, &step) == 0);
	CHECK(pthread_create(&thread, NULL, read_in_thread, NULL) == 0);
	CHECK(threadbox_scope_leave(&step) == 0 && unconfined());
	CHECK(pthread_join(thread, &result) == 0 && !result);
}

CASE(steps_intersect_and_end_in_any_order)
{
	struct threadbox_policy *narrow = denying("net"), *wide = denying("rpath net");
	struct threadbox_scope first, second;

	CHECK(begin(narrow, &first) == 0);
	CHECK(begin(wide, &second) == 0);
	CHECK(has_promises("net") && !can_read("/etc/passwd"));
	CHECK(threadbox_scope_leave(&first) == 0 && has_promises("rpath net"));
	CHECK(threadbox_scope_leave(&second) == 0 && unconfined());
	CHECK(begin(NULL, &first) == -1 && errno == EINVAL);
}

static bool step_can_open(struct threadbox_policy *policy, int64_t *began)
{
	struct threadbox_scope step;
	int fd;

	/* Birth times move once a tick, which is at most 10 ms. */
	nanosleep(&(struct timespec) { .tv_nsec = 30000000 }, NULL);
	CHECK(threadbox_step_enter(policy, began, &step) == 0);
	fd = open("file", O_RDWR | O_CREAT, 0600);
	CHECK(threadbox_scope_leave(&step) == 0);
	return fd >= 0 && close(fd) == 0;
}

CASE(steps_of_one_work_share_their_temporary_files)
{
	struct threadbox_policy *policy = denying("");
	char *directory = getcwd(NULL, 0);
	int64_t began = 0;

	CHECK(threadbox_policy_set(policy, "tmp", directory) == 0);
	free(directory);
	CHECK(step_can_open(policy, &began) && began);
	CHECK(step_can_open(policy, &began));
	CHECK(!step_can_open(policy, &(int64_t) { 0 }));
}

CASE(a_step_survives_its_descriptors_being_closed)
{
	struct threadbox_policy *policy = denying("");
	struct threadbox_scope step;

	CHECK(threadbox_policy_compile(policy) == 0);
	closefrom(3);
	CHECK(begin(policy, &step) == 0);
	CHECK(!can_read("/etc/passwd") && threadbox_scope_leave(&step) == 0);
}
