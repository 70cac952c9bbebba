// SPDX-License-Identifier: MIT
/* Landlock, handling only the rights that it must: each further one can lengthen its walk. */
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "micro.h"

static int ruleset;

static void prepare(int rules)
{
	struct landlock_ruleset_attr attr = {
		.handled_access_fs = rules ? LANDLOCK_ACCESS_FS_READ_FILE :
					     LANDLOCK_ACCESS_FS_WRITE_FILE,
	};

	ruleset = must(syscall(SYS_landlock_create_ruleset, &attr, sizeof(attr), 0));
	for (int i = 0; i < rules; i++) {
		struct landlock_path_beneath_attr rule = {
			.allowed_access = attr.handled_access_fs,
			.parent_fd = must(open(directory_name(i), O_PATH)),
		};

		must(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
		close(rule.parent_fd);
	}
	/* Threads inherit it, so entering is one system call. */
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
}

static void enter(void)
{
	must(syscall(SYS_landlock_restrict_self, ruleset, 0));
}

const struct sandbox with_landlock = { "landlock", prepare, enter };
