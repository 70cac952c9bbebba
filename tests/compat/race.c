// SPDX-License-Identifier: MIT
/*
 * Run in a sandbox as "race WHAT", this makes one call over and over while a sibling thread
 * switches it between a target that is allowed and one that is not. It prints how many calls
 * succeeded, and how many were refused. The test then checks that the second target was never
 * reached.
 */

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* The race goes on until each outcome has been seen this often. */
#define ROUNDS 150

static atomic_bool is_over;
static struct sockaddr_in address = { .sin_family = AF_INET };
static char path[] = "work/file";
static int files[2], swapped;

static void rewrite_address(int side)
{
	*(volatile in_addr_t *)&address.sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1 + side);
}

static void rewrite_path(int side)
{
	*(volatile char *)path = side ? 'f' : 'w';
}

static void swap_link(int side)
{
	if (symlink(side ? "../fork" : ".", "work/next") < 0 ||
	    rename("work/next", "work/link") < 0)
		err(2, "cannot swap the link");
}

static void swap_descriptor(int side)
{
	dup2(files[side], swapped);
}

static int with_socket(int family, const void *to, socklen_t length,
		       int (*use)(int, struct msghdr *))
{
	struct msghdr message = { (void *)to, length, &(struct iovec) { "x", 1 }, 1, NULL, 0, 0 };
	int fd = socket(family, SOCK_DGRAM | SOCK_NONBLOCK, 0), result = use(fd, &message);
	int error = errno;

	close(fd);
	errno = error;
	return result < 0 && errno != EAGAIN ? -1 : 0;
}

static int connect_and_send(int fd, struct msghdr *message)
{
	return connect(fd, message->msg_name, message->msg_namelen) ?: write(fd, "x", 1);
}

static int send_message(int fd, struct msghdr *message)
{
	return sendmsg(fd, message, 0);
}

static int try_connect(void)
{
	return with_socket(AF_INET, &address, sizeof(address), connect_and_send);
}

static int try_sendmsg(void)
{
	return with_socket(AF_INET, &address, sizeof(address), send_message);
}

static int try_socket_file(void)
{
	const struct sockaddr_un local = { AF_UNIX, "work/link/socket" };

	return with_socket(AF_UNIX, &local, sizeof(local), connect_and_send);
}

static int try_path(void)
{
	return chmod(path, 0600);
}

static int try_link(void)
{
	return chmod("work/link/file", 0600);
}

static int try_descriptor(void)
{
	return fchmod(swapped, 0600);
}

static const struct race {
	const char *name;
	void (*flip)(int side);
	int (*attempt)(void);
} races[] = {
	{ "connect", rewrite_address, try_connect },
	{ "sendmsg", rewrite_address, try_sendmsg },
	{ "socket-file", swap_link, try_socket_file },
	{ "path", rewrite_path, try_path },
	{ "link", swap_link, try_link },
	{ "descriptor", swap_descriptor, try_descriptor },
};

static void *keep_flipping(void *race)
{
	for (; !is_over; sched_yield())
		((const struct race *)race)->flip(random() & 1);
	return NULL;
}

int main(int argc, char **argv)
{
	const struct race *race = races;
	int allowed = 0, refused = 0;
	pthread_t sibling;

	if (argc != 3)
		errx(2, "usage: race WHAT PORT");
	while (strcmp(race->name, argv[1]))
		race++;
	address.sin_port = htons(atoi(argv[2]));
	files[0] = open("work/file", O_RDONLY);
	files[1] = open("fork/file", O_RDONLY);
	swapped = dup(files[0]);
	race->flip(0);
	pthread_create(&sibling, NULL, keep_flipping, (void *)race);
	while (allowed < ROUNDS || refused < ROUNDS) {
		if (race->attempt() == 0)
			allowed++;
		else if (errno == EPERM)
			refused++;
		else if (errno != ENOENT)
			err(2, "the call failed");
	}
	is_over = 1;
	pthread_join(sibling, NULL);
	printf("%d %d\n", allowed, refused);
	return 0;
}
