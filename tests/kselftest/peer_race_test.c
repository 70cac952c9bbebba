// SPDX-License-Identifier: GPL-2.0-only
/* A call that has waited for a busy unix socket looks its path up again, after it was judged. */
#include "common.h"
#include "rules.h"
#include "sockets.h"

FIXTURE(swapped) {};

FIXTURE_VARIANT(swapped) {
	int type;
};

FIXTURE_VARIANT_ADD(swapped, stream) { SOCK_STREAM };
FIXTURE_VARIANT_ADD(swapped, datagram) { SOCK_DGRAM };

FIXTURE_SETUP(swapped) {}

FIXTURE_TEARDOWN(swapped) {}

static int reach_server(int type)
{
	struct address address = local_address(AF_UNIX, "server");
	int fd = must(socket(AF_UNIX, type, 0));
	int error;

	if ((type & ~SOCK_NONBLOCK) == SOCK_STREAM)
		error = error_of(connect(fd, &address.any, address.size));
	else
		error = error_of(sendto(fd, "x", 1, 0, &address.any, address.size));
	close(fd);
	return error;
}

static bool is_asleep(pid_t child)
{
	return strstr(read_text(format("/proc/%d/stat", child)), ") S ");
}

/* Another socket takes the granted one's name meanwhile. Returns 0 or the call's error. */
static int reach_impostor(int type, bool confined)
{
	int impostor, granted, error;
	pid_t child;

	enter_empty_directory();
	impostor = start_server(AF_UNIX, type);
	must(rename("server", "impostor"));
	granted = start_server(AF_UNIX, type);
	while (!reach_server(type | SOCK_NONBLOCK))
		;
	child = must(fork());
	if (!child) {
		close(granted);
		grant(CONNECT, "server", NULL, 0);
		if (confined)
			confine_by_rules(KILL);
		_exit(reach_server(type));
	}
	while (!is_asleep(child))
		usleep(1000);
	must(rename("impostor", "server"));
	close(granted);
	error = fate_of(child);
	insist(readable(impostor, 0) == !error);
	return error;
}

TEST_F(swapped, socket_is_not_reached)
{
	EXPECT_EQ(0, reach_impostor(variant->type, false));
	EXPECT_EQ(ECONNREFUSED, reach_impostor(variant->type, true));
}

TEST_HARNESS_MAIN
