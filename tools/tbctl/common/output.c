// SPDX-License-Identifier: MIT
/* Messages for the user, and the ways in which tbctl fails. */

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/output.h"

static void (*print_message)(const char *line) = print_line;
static int record = -1;
static bool records_only;

char *formatted(const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return allocated(length < 0 ? NULL : text);
}

void print_line(const char *line)
{
	while (*line) {
		ssize_t written = write(STDERR_FILENO, line, strlen(line));

		if (written > 0)
			line += written;
		/* The command shares standard error, and may have made it non-blocking. */
		else if (written < 0 && (errno == EAGAIN || errno == EINTR))
			poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, -1);
		else
			return;
	}
}

void print_messages_with(void (*print)(const char *line))
{
	print_message = print;
}

void record_messages(int fd, bool quiet)
{
	record = fd;
	records_only = quiet;
}

static void say_list(const char *format, va_list arguments)
{
	char *raw, *text, *line;

	text = as_text(allocated(vasprintf(&raw, format, arguments) < 0 ? NULL : raw));
	line = formatted("tbctl: %s\n", text);
	if (record < 0 || dprintf(record, "%s\n", text) < 0 || !records_only)
		print_message(line);
	free(line);
	free(text);
	free(raw);
}

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(format, arguments);
	va_end(arguments);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(format, arguments);
	va_end(arguments);
	exit(EXIT_TBCTL_FAILED);
}

void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		die("cannot write to standard output: %s", strerror(errno));
}

void *allocated(void *pointer)
{
	if (pointer)
		return pointer;
	/* Queuing the message would need memory. */
	fputs("tbctl: out of memory\n", stderr);
	exit(EXIT_TBCTL_FAILED);
}

const char *colour(FILE *stream, enum colour which)
{
	static const char *const sequences[] = {
		[PLAIN] = "\033[0m", [BOLD] = "\033[1m", [RED] = "\033[31m",
		[GREEN] = "\033[32m", [YELLOW] = "\033[33m",
	};
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	if ((refusal && *refusal) || (terminal && !strcmp(terminal, "dumb")))
		return "";
	return isatty(fileno(stream)) ? sequences[which] : "";
}
