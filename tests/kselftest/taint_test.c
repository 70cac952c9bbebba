// SPDX-License-Identifier: GPL-2.0-only
/* A ceiling loses promises once anything under it opens a file beneath a TAINT rule. */
#include "common.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/xattr.h>

static int connected;

static struct threadbox_enter tainting(unsigned int lost)
{
	struct threadbox_path_rule rules[] = {
		{ .path = (uintptr_t)"secret", .kind = THREADBOX_RULE_TAINT, .when = lost },
		{ .path = (uintptr_t)"other", .kind = THREADBOX_RULE_TAINT, .when = THREADING },
	};
	struct threadbox_policy_attr attr = {
		.promises = ALL, .mode = DENY, .paths = (uintptr_t)rules, .path_count = 2,
	};

	return compile(&attr);
}

static void prepare(void)
{
	struct sockaddr_in discard = {
		.sin_family = AF_INET, .sin_port = htons(9), .sin_addr = { htonl(INADDR_LOOPBACK) },
	};

	enter_empty_directory();
	must(mkdir("secret", 0755) ?: mkdir("secret/deep", 0755) ?: mkdir("other", 0755));
	make_file("secret/deep/key");
	make_file("public");
	must(setxattr("secret/deep/key", "user.hint", "x", 1, 0));
	must(symlink("secret/deep/key", "alias") ?: mkdir("view", 0755));
	must(mount("secret/deep", "view", NULL, MS_BIND, NULL));
	must(mkdir("secret/disk", 0755) ?: mount("test", "secret/disk", "tmpfs", 0, NULL));
	must(setxattr("secret/disk", "user.hint", "x", 1, 0));
	connected = must(socket(AF_INET, SOCK_DGRAM, 0));
	must(connect(connected, (void *)&discard, sizeof(discard)));
}

static int send_after(long result)
{
	must(result);
	return error_of(send(connected, "x", 1, 0));
}

#define SEND_AFTER(call) \
	(prepare(), IN_CHILD(enter_once(THREADBOX_RESTRICT_PROCESS, tainting(NET)) ?: \
			     send_after(call)))

TEST(other_files_and_rules_cost_nothing)
{
	EXPECT_EQ(0, SEND_AFTER(open("public", O_RDONLY)));
	EXPECT_EQ(0, SEND_AFTER(access("secret/deep/key", R_OK)));
	EXPECT_EQ(0, SEND_AFTER(open("other", O_RDONLY)));
}

TEST(every_way_to_the_contents_shuts_an_open_socket)
{
	EXPECT_EQ(EPERM, SEND_AFTER(open("secret/deep/key", O_RDONLY)));
	EXPECT_EQ(EPERM, SEND_AFTER(open("secret", O_RDONLY)));
	EXPECT_EQ(EPERM, SEND_AFTER(open("alias", O_RDONLY)));
	EXPECT_EQ(EPERM, SEND_AFTER(open("view/key", O_RDONLY)));
	EXPECT_EQ(EPERM, SEND_AFTER(link("secret/deep/key", "copy")));
	EXPECT_EQ(EPERM, SEND_AFTER(rename("secret/deep", "moved")));
	EXPECT_EQ(EPERM, SEND_AFTER(getxattr("secret/deep/key", "user.hint", NULL, 0)));
	EXPECT_EQ(EPERM, SEND_AFTER(getxattr("secret/disk", "user.hint", NULL, 0)));
}

static int read_in_child(void)
{
	return IN_CHILD(error_of(open("secret/deep/key", O_RDONLY)));
}

TEST(a_childs_read_costs_its_parent_too)
{
	EXPECT_EQ(EPERM, SEND_AFTER(read_in_child()));
}

TEST(only_the_named_promises_go)
{
	int ends[2];

	prepare();
	must(-enter_once(THREADBOX_RESTRICT_PROCESS, tainting(WPATH | UNIX)));
	EXPECT_EQ(0, error_of(open("secret/deep/key", O_RDWR)));
	EXPECT_EQ(EPERM, error_of(creat("new", 0644)));
	EXPECT_EQ(ALL & ~(WPATH | UNIX), state().usable);
	EXPECT_EQ(0, send_after(socketpair(AF_UNIX, SOCK_STREAM, 0, ends)));
	EXPECT_EQ(1, write(ends[0], "x", 1));
}

TEST(it_needs_a_ceiling_and_something_to_lose)
{
	prepare();
	EXPECT_EQ(EINVAL, enter_once(THREADBOX_DECLARE, tainting(NET)));
	EXPECT_EQ(EINVAL, enter_once(THREADBOX_ENTER_SCOPE, tainting(NET)));
	EXPECT_EQ(-1, tainting(0).policy_fd);
}

TEST_HARNESS_MAIN
