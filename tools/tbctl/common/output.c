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
static bool records_only, only_errors;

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

bool write_all(int fd, const char *bytes, size_t length)
{
	while (length) {
		ssize_t written = write(fd, bytes, length);

		if (written > 0) {
			bytes += written;
			length -= written;
		/* The command shares the standard streams, and may have made them non-blocking. */
		} else if (written < 0 && (errno == EAGAIN || errno == EINTR)) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else {
			return false;
		}
	}
	return true;
}

void print_line(const char *line)
{
	write_all(STDERR_FILENO, line, strlen(line));
}

void print_only_errors(void)
{
	only_errors = true;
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

static void say_list(bool is_error, const char *format, va_list arguments)
{
	char *raw, *text, *line;

	text = as_text(allocated(vasprintf(&raw, format, arguments) < 0 ? NULL : raw));
	line = formatted("tbctl: %s\n", text);
	if ((record < 0 || dprintf(record, "%s\n", text) < 0 || !records_only) &&
	    (is_error || !only_errors))
		print_message(line);
	free(line);
	free(text);
	free(raw);
}

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(false, format, arguments);
	va_end(arguments);
}

void say_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(true, format, arguments);
	va_end(arguments);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(true, format, arguments);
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
