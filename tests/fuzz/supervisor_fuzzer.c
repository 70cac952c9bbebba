// SPDX-License-Identifier: MIT
/* What the supervisor parses: a caller's socket address, its status file, and text for the log. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "address/address.h"
#include "events/event.h"
#include "fuzz.h"
#include "supervisor/sockets.h"

#define STATUS \
	"Name:\t%s\nUmask:\t0022\nTgid:\t7\nPPid:\t1\nUid:\t1\t2\t3\t4\nGid:\t5\t6\t7\t8\n" \
	"Groups:\t9 10 \nThreads:\t1\nSigPnd:\t0\nShdPnd:\t0\nSigBlk:\t0\nSigIgn:\t0\n" \
	"SigCgt:\t0\nCapInh:\t0\nCapPrm:\t0\nCapEff:\tff\nSeccomp_filters:\t1\n"

static struct tb_call call;

/* Whatever a thread calls itself, its ids are read as they are. */
static void check_status(char *text)
{
	const struct tb_credentials *credentials = &call.status.credentials;
	char status[sizeof(STATUS) + 64], name[64];

	if (tb_parse_status(text, &call.status))
		CHECK(credentials->group_count <= TB_GROUPS_MAX);
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, "\n"), text);
	snprintf(status, sizeof(status), STATUS, name);
	CHECK(tb_parse_status(status, &call.status));
	CHECK(credentials->uids[TB_FILESYSTEM] == 4 && credentials->gids[TB_REAL] == 5);
	CHECK(credentials->group_count == 2 && credentials->effective == 0xff);
}

/* An IP address comes back from its text as it was, so a rule that is suggested for it fits. */
static bool check_address(struct input *input, struct threadbox_address_rule *address)
{
	static const int families[] = { AF_INET, AF_INET6, AF_UNIX, AF_NETLINK };
	int family = families[take_byte(input) % TB_COUNT(families)];
	struct tb_destination destination = { 0 };
	char text[TB_ADDRESS_SIZE];
	struct tb_address parsed;

	destination.length = input->size < sizeof(destination.address)
				     ? input->size
				     : sizeof(destination.address);
	memcpy(&destination.address, input->data, destination.length);
	if (!tb_read_address(family, &destination, address))
		return false;
	if (address->family == AF_UNIX) {
		CHECK(address->length <= sizeof(address->address));
	} else if (address->port) {
		tb_format_address(address, text);
		CHECK(tb_parse_address(text, &parsed) == 0);
		CHECK(!memcmp(&parsed.match, address, sizeof(*address)));
	}
	return true;
}

/* No name, path or address can forge a line or a detail. */
static void check_line(const char *path, const struct threadbox_address_rule *address)
{
	static struct tb_layer layer = { .kind = "run" };
	static struct tb_sandbox sandbox;
	static struct tb_place place;
	static char line[64 * 1024];
	static int ends[2];
	struct tb_request request = {
		.promise = THREADBOX_PROMISE_UNIX,
		.operation = "connect",
		.place = &place,
		.address = address,
	};
	struct event event;
	ssize_t length;

	if (!layer.policy) {
		CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
		layer.policy = threadbox_policy_new("rpath net", NULL);
		sandbox.events = ends[1];
	}
	call.sandbox = &sandbox;
	sandbox.logs_fields = strlen(path) % 2;
	call.has_status = true;
	call.thread = 8;
	snprintf(place.path, sizeof(place.path), "/%s", path);
	tb_log(&call, &layer, &request, false);
	length = recv(ends[0], line, sizeof(line), MSG_DONTWAIT);
	CHECK(length > 0 && memchr(line, '\n', length) == line + length - 1);
	line[length - 1] = '\0';
	event_parse_run(line, &event);
	CHECK(event.kind == EVENT_DENIED && event.promise == request.promise && event.tid == 8);
	CHECK(same_text(event.path, place.path) && same_text(event.name, call.status.name));
	CHECK(!event.address == !(address && address->length));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	char *status = take_text(&input), *path = take_text(&input);
	struct threadbox_address_rule address;

	check_status(status);
	check_line(path, check_address(&input, &address) ? &address : NULL);
	free(status);
	free(path);
	return 0;
}
