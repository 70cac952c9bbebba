// SPDX-License-Identifier: MIT
/* The cost of an open under path rules, by the file's depth and the number of rules. */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/landlock.h>
#include <linux/threadbox.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"

#define FEW	10
#define MANY	10000
#define DEEPEST	24

/* Rule i grants the directory named i. The file is beneath the first. */
static char directories[MANY][8];
static char file[PATH_MAX];
static int rule_count;

static void open_and_close(void)
{
	close(must(open(file, O_RDONLY)));
}

static void no_sandbox(void)
{
}

static void expect_confined(void)
{
	int fd = open("outside", O_RDONLY);

	if (fd < 0)
		return;
	close(fd);
	errx(1, "the sandbox under measurement stops nothing");
}

static void threadbox(void)
{
	static struct threadbox_path_rule rules[MANY];
	struct threadbox_policy_attr attr = {
		.mode = THREADBOX_MODE_DENY, .path_count = rule_count, .paths = (uintptr_t)rules,
	};
	struct threadbox_enter policy = { .baseline_fd = -1 };

	for (int i = 0; i < rule_count; i++) {
		rules[i].path = (uintptr_t)directories[i];
		rules[i].kind = THREADBOX_RULE_READ;
	}
	policy.policy_fd = must(open("/sys/kernel/security/threadbox/policy", O_RDONLY));
	must(ioctl(policy.policy_fd, THREADBOX_IOC_COMPILE, &attr));
	policy.policy_id = attr.id;
	must(prctl(PR_THREADBOX, THREADBOX_DECLARE, &policy, 0, 0));
	expect_confined();
}

static void landlock(void)
{
	struct landlock_ruleset_attr attr = { .handled_access_fs = LANDLOCK_ACCESS_FS_READ_FILE };
	int ruleset = must(syscall(SYS_landlock_create_ruleset, &attr, sizeof(attr), 0));

	for (int i = 0; i < rule_count; i++) {
		struct landlock_path_beneath_attr rule = {
			.allowed_access = attr.handled_access_fs,
			.parent_fd = must(open(directories[i], O_PATH)),
		};

		must(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
		close(rule.parent_fd);
	}
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	must(syscall(SYS_landlock_restrict_self, ruleset, 0));
	expect_confined();
}

static void print_row(int depth)
{
	void (*const sandboxes[])(void) = { threadbox, landlock };
	long bare = measure(no_sandbox, open_and_close);

	printf("| %5d | %10ld |", depth, bare);
	for (size_t i = 0; i < sizeof(sandboxes) / sizeof(*sandboxes); i++) {
		rule_count = FEW;
		printf(" %+13ld |", measure(sandboxes[i], open_and_close) - bare);
		rule_count = MANY;
		printf(" %+17ld |", measure(sandboxes[i], open_and_close) - bare);
	}
	putchar('\n');
}

void bench_open(void)
{
	int length = sprintf(file, "0");

	for (int i = 0; i < MANY; i++) {
		sprintf(directories[i], "%d", i);
		must(mkdir(directories[i], 0755));
	}
	close(must(creat("outside", 0644)));
	puts("Instructions per open and close, by depth beneath the rule and number of rules\n");
	puts("| Depth | No sandbox | Threadbox, 10 | Threadbox, 10,000 |"
	     "  Landlock, 10 |  Landlock, 10,000 |");
	puts("|---|---|---|---|---|---|");
	for (int depth = 1; depth <= DEEPEST; depth++) {
		sprintf(file + length, "/f");
		close(must(creat(file, 0644)));
		if (depth == 1 || depth == 3 || depth == 6 || depth % 12 == 0)
			print_row(depth);
		length += sprintf(file + length, "/d");
		must(mkdir(file, 0755));
	}
}
