// SPDX-License-Identifier: MIT
/* The calling thread's last error. */

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"

#define MESSAGE_SIZE 1024
#define PLACE_SIZE 320
#define GAP "..."

static _Thread_local char message[MESSAGE_SIZE];

static size_t width_of(unsigned char byte)
{
	return byte < ' ' || byte == 0x7f ? strlen("\\x00") : 1;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Escapes control characters, because messages quote their input and may reach a terminal. */
static char *escape(char *out, const char *text, const char *end)
{
	for (; text < end; text++) {
		if (width_of(*text) == 1)
			*out++ = *text;
		else
			out += sprintf(out, "\\x%02x", (unsigned char)*text);
	}
	*out = '\0';
	return out;
}

/* Shortens a long message in the middle, because its end says how to fix the problem. */
static void abridge(char *out, size_t size, const char *text)
{
	const char *end = strchr(text, '\0'), *head = text, *tail = end;
	size_t room = size - sizeof(GAP), used = 0;

	while (head < end && used + width_of(*head) <= room / 2)
		used += width_of(*head++);
	while (tail > head && used + width_of(tail[-1]) <= room)
		used += width_of(*--tail);
	if (tail == head) {
		escape(out, text, end);
		return;
	}
	while (head > text && continues_character(*head))
		head--;
	while (continues_character(*tail))
		tail++;
	escape(stpcpy(escape(out, text, head), GAP), tail, end);
}

/*
 * Uses the heap only for a long input, so that a failure to enter a scope can be reported in a
 * signal handler.
 */
static void format_into(char *out, size_t size, const char *format, va_list args)
{
	char text[MESSAGE_SIZE], *whole = NULL;
	va_list again;

	va_copy(again, args);
	if (vsnprintf(text, sizeof(text), format, args) >= MESSAGE_SIZE &&
	    vasprintf(&whole, format, again) < 0)
		whole = NULL;
	va_end(again);
	abridge(out, size, whole ?: text);
	free(whole);
}

int tb_fail(int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	format_into(message, sizeof(message), format, args);
	va_end(args);
	errno = error;
	return -1;
}

int tb_fail_within(const char *format, ...)
{
	char place[PLACE_SIZE];
	int error = errno;
	va_list args;

	va_start(args, format);
	format_into(place, sizeof(place), format, args);
	va_end(args);
	return tb_fail(error, "%s: %s", place, message);
}

int tb_fail_no_memory(void)
{
	return tb_fail(ENOMEM, "out of memory: free some, or raise the limit");
}

int tb_compat_refuse(const char *feature, const char *instead)
{
	return tb_fail(EOPNOTSUPP, "the compat backend cannot enforce %s: %s, or boot a kernel "
		       "with Threadbox", feature, instead);
}

bool tb_is_shortage(int error)
{
	return error == EMFILE || error == ENFILE || error == ENOMEM;
}

int tb_fail_short(int error)
{
	if (error == ENOMEM)
		return tb_fail_no_memory();
	return tb_fail(error, "cannot build the sandbox: %s: close some, or raise the limit",
		       tb_describe(error));
}

const char *tb_describe(int error)
{
	const char *text = strerrordesc_np(error);

	return text ? text : "unknown error";
}

void tb_close(int fd)
{
	int error = errno;

	close(fd);
	errno = error;
}

const char *threadbox_error(void)
{
	return message;
}
