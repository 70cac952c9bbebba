// SPDX-License-Identifier: MIT
/* What a sandbox adds to the system calls that it allows. */
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "micro.h"

static const char *file;
static int echo;

static int open_file(void)
{
	return must(open(file, O_RDONLY));
}

static int open_socket(void)
{
	return must(socket(AF_INET, SOCK_DGRAM, 0));
}

static void open_and_close(void)
{
	close(open_file());
}

static void socket_and_close(void)
{
	close(open_socket());
}

static void send_and_receive(void)
{
	char byte = 0;

	must(send(echo, &byte, 1, 0));
	must(recv(echo, &byte, 1, 0));
}

static int leave_datagram(void)
{
	return must(send(echo, "", 1, 0));
}

static int connected_to_itself(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = open_socket();
	socklen_t size = sizeof(address);

	must(bind(fd, &address, size));
	must(getsockname(fd, &address, &size));
	must(connect(fd, &address, size));
	return fd;
}

/* Calls are timed singly: how often one needs a new slab depends only on what ran before. */
void report_calls(void)
{
	file = file_at_depth(3);
	echo = connected_to_itself();
	report("open", cost_of(open_and_close, 1, open_file));
	report("socket", cost_of(socket_and_close, 1, open_socket));
	report("udp", cost_of(send_and_receive, 1, leave_datagram));
}

void measure_calls(const struct sandbox *sandbox, int rules)
{
	make_tree(rules);
	sandbox->prepare(rules);
	sandbox->enter();
	report_calls();
	prove(sandbox, rules);
}

void measure_depths(const struct sandbox *sandbox, int rules)
{
	static const int depths[] = { 1, 3, 6, 12, 24 };

	make_tree(rules);
	sandbox->prepare(rules);
	sandbox->enter();
	for (size_t i = 0; i < COUNT(depths); i++) {
		char name[16];

		sprintf(name, "%d", depths[i]);
		file = file_at_depth(depths[i]);
		report(name, cost_of(open_and_close, 1, open_file));
	}
	prove(sandbox, rules);
}
