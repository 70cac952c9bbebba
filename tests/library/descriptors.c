// SPDX-License-Identifier: MIT
/* The library's descriptors, in a program that closes and reuses them. */

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "support.h"

/* The closed policy's number goes to a wider one, which must be neither entered nor closed. */
CASE(closed_descriptors)
{
	struct threadbox_policy *narrow = compiled("rpath"), *unused = compiled("");
	struct threadbox_policy *wide;
	int file;

	closefrom(3);
	wide = compiled("rpath wpath net");
	file = open("/dev/null", O_RDONLY);
	threadbox_policy_free(unused);
	CHECK(fcntl(file, F_GETFD) == 0);
	CHECK(threadbox_policy_apply(narrow) == 0 && has_promises("rpath"));
	threadbox_policy_free(wide);
	close(file);
}

CASE(no_descriptor_outlives_exec)
{
	int found = 0;

	closefrom(3);
	close(STDIN_FILENO);
	compiled("net");
	CHECK(fcntl(STDIN_FILENO, F_GETFD) == -1);
	for (int fd = 3; fd < 32; fd++) {
		CHECK(fcntl(fd, F_GETFD) != 0);
		found += fcntl(fd, F_GETFD) == FD_CLOEXEC;
	}
	CHECK(found > 0);
}

CASE(replaced_path)
{
	struct threadbox_policy *policy = denying("");

	CHECK(mkdir("data", 0700) == 0);
	CHECK(threadbox_policy_set(policy, "read", "data") == 0);
	CHECK(threadbox_policy_compile(policy) == 0);
	closefrom(3);
	CHECK(rename("data", "old") == 0 && mkdir("data", 0700) == 0);
	CHECK(threadbox_policy_apply(policy) == -1 && errno == EINVAL);
	CHECK(strstr(threadbox_error(), "has been replaced"));
	CHECK(rename("old", "data") == 0 && threadbox_policy_apply(policy) == 0);
	CHECK(can_read("data") && !can_read("."));
}

/* The last policy is beyond the descriptors, and must still follow its directory. */
CASE(thousands_of_policies_take_few_descriptors)
{
	struct threadbox_policy *policy = NULL;

	closefrom(3);
	CHECK(mkdir("data", 0700) == 0);
	for (int i = 0; i < 2000; i++) {
		policy = denying("");
		CHECK(threadbox_policy_set(policy, "read", "data") == 0);
		CHECK(threadbox_policy_compile(policy) == 0);
	}
	CHECK(dup(STDOUT_FILENO) < 70 && rename("data", "moved") == 0);
	CHECK(threadbox_policy_apply(policy) == 0 && can_read("moved") && !can_read("."));
}
