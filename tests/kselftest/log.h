/* SPDX-License-Identifier: GPL-2.0-only */
/* Threadbox's lines in the kernel log. */
#ifndef THREADBOX_TEST_LOG_H
#define THREADBOX_TEST_LOG_H

#include "sandbox.h"

#define LOG_BURST "/proc/sys/kernel/threadbox/log_burst"

static inline int log_open(void)
{
	int fd = must(open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC));

	must(lseek(fd, 0, SEEK_END));
	return fd;
}

/* Undoes the escapes of /dev/kmsg, so that only Threadbox's own remain. */
static inline char *log_decode(char *out, const char *in)
{
	for (; *in && *in != '\n'; in++) {
		if (*in == '\\') {
			char digits[] = { in[2], in[3], '\0' };

			*out++ = strtol(digits, NULL, 16);
			in += 3;
		} else {
			*out++ = *in;
		}
	}
	*out++ = '\n';
	return out;
}

/* The lines since the last call, without reports of drops unless @drops. */
static inline char *log_lines(int fd, bool drops)
{
	static char text[1 << 18];
	char entry[8192], *end = text;
	ssize_t size;

	while (end + sizeof(entry) < text + sizeof(text) &&
	       (size = read(fd, entry, sizeof(entry) - 1)) > 0) {
		entry[size] = '\0';
		if (strstr(entry, ";threadbox: ") && (drops || !strstr(entry, " lines dropped")))
			end = log_decode(end, strchr(entry, ';') + 1);
	}
	*end = '\0';
	return text;
}

#endif
