// SPDX-License-Identifier: GPL-2.0-only
/* While auditing is on, each violation that is logged is audited too. */
#include <linux/audit.h>
#include <linux/netlink.h>
#include <sys/sysmacros.h>

#include "common.h"
#include "sockets.h"

struct message {
	struct nlmsghdr header;
	union {
		struct audit_status status;
		char text[16384];
	};
};

FIXTURE(audit) {
	int listener;
	__u32 was_enabled;
};

static struct message *receive(int fd, int type)
{
	static struct message message;

	do {
		memset(&message, 0, sizeof(message));
		must(recv(fd, &message, sizeof(message) - 1, 0));
	} while (message.header.nlmsg_type != type);
	return &message;
}

/* Returns what the setting was. */
static __u32 set_auditing(__u32 enabled)
{
	struct message request = {
		.header = { NLMSG_LENGTH(sizeof(request.status)), AUDIT_GET, NLM_F_REQUEST },
		.status = { .mask = AUDIT_STATUS_ENABLED, .enabled = enabled },
	};
	int fd = must(socket(AF_NETLINK, SOCK_RAW, NETLINK_AUDIT));

	must(send(fd, &request, request.header.nlmsg_len, 0));
	enabled = receive(fd, AUDIT_GET)->status.enabled;
	request.header.nlmsg_type = AUDIT_SET;
	must(send(fd, &request, request.header.nlmsg_len, 0));
	close(fd);
	return enabled;
}

FIXTURE_SETUP(audit)
{
	struct sockaddr_nl group = { .nl_family = AF_NETLINK, .nl_groups = AUDIT_NLGRP_READLOG };

	enter_empty_directory();
	self->listener = must(socket(AF_NETLINK, SOCK_RAW, NETLINK_AUDIT));
	must(bind(self->listener, (void *)&group, sizeof(group)));
	self->was_enabled = set_auditing(1);
}

FIXTURE_TEARDOWN(audit)
{
	set_auditing(self->was_enabled);
}

#define NEXT_RECORD() receive(self->listener, THREADBOX_AUDIT_TYPE)->text

static int read_in_mode(int mode, unsigned int promises, const char *path)
{
	confine(promises, mode);
	return error_of(open(path, O_RDONLY));
}

TEST_F(audit, records_a_kill)
{
	const char *record;

	must(prctl(PR_SET_NAME, "x"));
	ASSERT_EQ(KILLED, IN_CHILD(read_in_mode(KILL, 0, "/")));
	record = NEXT_RECORD();
	EXPECT_HAS(record, ": lsm=threadbox mode=kill promise=rpath op=list pid=");
	EXPECT_HAS(record, " uid=0 comm=\"x\" name=\"Probe\" path=\"/\" res=0");
}

TEST_F(audit, records_no_granted_use_and_nothing_while_it_is_off)
{
	set_auditing(0);
	ASSERT_EQ(EPERM, IN_CHILD(read_in_mode(DENY, 0, "/")));
	set_auditing(1);
	ASSERT_EQ(0, IN_CHILD(read_in_mode(COMPLAIN, RPATH, "/")));
	ASSERT_EQ(0, IN_CHILD(read_in_mode(COMPLAIN, 0, "/tmp")));
	EXPECT_HAS(NEXT_RECORD(), " path=\"/tmp\" res=1");
}

TEST_F(audit, lets_no_path_forge_a_field)
{
	make_file("/tmp/a b");
	ASSERT_EQ(EPERM, IN_CHILD(read_in_mode(DENY, 0, "/tmp/a b")));
	EXPECT_HAS(NEXT_RECORD(), " path=2F746D702F612062 res=0");
}

TEST_F(audit, records_addresses_devices_and_forbidden_operations)
{
	struct address target = address_of(start_server(AF_INET, SOCK_STREAM));
	int fd = must(socket(AF_INET, SOCK_STREAM, 0));
	__u64 token = scope(0, DENY);

	EXPECT_EQ(-1, connect(fd, &target.any, target.size));
	EXPECT_EQ(-1, utimensat(AT_FDCWD, "/tmp", NULL, 0));
	EXPECT_EQ(-1, chroot("/"));
	must(-leave(token));
	EXPECT_HAS(NEXT_RECORD(), " address=\"127.0.0.1:%d\" ", ntohs(target.v4.sin_port));
	EXPECT_HAS(NEXT_RECORD(), " dev=00:%02x path=\"/\" ", minor(status_of("/tmp").st_dev));
	EXPECT_HAS(NEXT_RECORD(), " promise=none op=chroot ");
}

TEST_HARNESS_MAIN
