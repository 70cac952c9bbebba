// SPDX-License-Identifier: MIT
/* The calling thread's last error. */

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <threadbox.h>

#include "error.h"

#define MESSAGE_SIZE 1024

static _Thread_local char message[MESSAGE_SIZE];

/* Messages quote their input, which must stay text wherever they are shown. */
static void store(const char *text)
{
	size_t length = 0;

	for (; *text && length + sizeof("\\x00") <= sizeof(message); text++) {
		unsigned char byte = *text;

		if (byte < ' ' || byte == 0x7f)
			length += snprintf(message + length, sizeof("\\x00"), "\\x%02x", byte);
		else
			message[length++] = *text;
	}
	message[length] = '\0';
}

int tb_fail(int error, const char *format, ...)
{
	char text[MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	store(text);
	errno = error;
	return -1;
}

int tb_fail_within(const char *format, ...)
{
	char place[MESSAGE_SIZE / 2];
	int error = errno;
	va_list args;

	va_start(args, format);
	vsnprintf(place, sizeof(place), format, args);
	va_end(args);
	return tb_fail(error, "%s: %s", place, message);
}

int tb_fail_no_memory(void)
{
	return tb_fail(ENOMEM, "out of memory: free some, or raise the limit");
}

const char *tb_describe(int error)
{
	const char *text = strerrordesc_np(error);

	return text ? text : "unknown error";
}

const char *threadbox_error(void)
{
	return message;
}
