// SPDX-License-Identifier: MIT
/* The meter passes a command's output on, and ends the run once there is too much of it. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/output.h"
#include "contain/meter.h"

#define STREAMS 2

/* Index 0 is for standard output and 1 for standard error. A pipe that is not in use is -1. */
struct meter {
	struct pollfd readers[STREAMS];
	int writers[STREAMS];
	uint64_t room;
	bool is_exceeded;
	void (*stop)(void);
	pthread_t thread;
};

/* With one file for both, one pipe keeps the lines in their order. */
static bool streams_are_one_file(void)
{
	struct stat out, error;

	return !fstat(STDOUT_FILENO, &out) && !fstat(STDERR_FILENO, &error) &&
	       out.st_dev == error.st_dev && out.st_ino == error.st_ino;
}

struct meter *meter_open(uint64_t most, void (*stop)(void))
{
	struct meter *meter = allocated(malloc(sizeof(*meter)));

	*meter = (struct meter){ .room = most, .stop = stop };
	for (int i = 0; i < STREAMS; i++) {
		int ends[2] = { -1, -1 };

		if ((!i || !streams_are_one_file()) && pipe2(ends, O_CLOEXEC) < 0)
			die("cannot make a pipe: %s", strerror(errno));
		meter->readers[i] = (struct pollfd){ .fd = ends[0], .events = POLLIN };
		meter->writers[i] = ends[1];
	}
	return meter;
}

int meter_enter(const struct meter *meter)
{
	if (dup2(meter->writers[0], STDOUT_FILENO) < 0)
		return -1;
	return dup2(meter->writers[meter->writers[1] >= 0], STDERR_FILENO);
}

/* Returns false once the stream has ended, or nobody reads it any more. */
static bool pass_on(struct meter *meter, int index)
{
	char bytes[64 * 1024];
	ssize_t length = read(meter->readers[index].fd, bytes, sizeof(bytes));
	size_t allowed = MIN((uint64_t)length, meter->room);

	if (length <= 0)
		return false;
	meter->room -= allowed;
	if (allowed < (size_t)length) {
		meter->is_exceeded = true;
		meter->stop();
	}
	return write_all(STDOUT_FILENO + index, bytes, allowed);
}

static void *pass_all_on(void *context)
{
	struct meter *meter = context;
	struct pollfd *readers = meter->readers;

	while (readers[0].fd >= 0 || readers[1].fd >= 0) {
		if (poll(readers, STREAMS, -1) < 0)
			continue;
		for (int i = 0; i < STREAMS; i++) {
			if (!readers[i].revents || pass_on(meter, i))
				continue;
			close(readers[i].fd);
			readers[i].fd = -1;
		}
	}
	return NULL;
}

void meter_start(struct meter *meter)
{
	int error = pthread_create(&meter->thread, NULL, pass_all_on, meter);

	if (error)
		die("cannot start a thread for --output-size: %s", strerror(error));
	for (int i = 0; i < STREAMS; i++)
		if (meter->writers[i] >= 0)
			close(meter->writers[i]);
}

bool meter_finish(struct meter *meter)
{
	bool is_exceeded;

	pthread_join(meter->thread, NULL);
	is_exceeded = meter->is_exceeded;
	free(meter);
	return is_exceeded;
}
