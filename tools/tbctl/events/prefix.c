// SPDX-License-Identifier: MIT
/* What dmesg, journalctl and syslog put before a kernel message. */

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "events/prefix.h"

#define DIGITS "0123456789"
#define KERNEL_TAG "kernel: "
/* journalctl puts at most this many words before the tag: "Fri 2026-12-25 10:19:54 UTC host". */
#define JOURNAL_WORDS 5

static bool has_clock(const char *text, const char *end)
{
	for (; end - text >= 3; text++)
		if (isdigit((unsigned char)text[0]) && text[1] == ':' &&
		    isdigit((unsigned char)text[2]))
			return true;
	return false;
}

/* Skips the log level: "<4>" from dmesg -r, or "kern  :warn  : " from dmesg -x. */
static char *skip_level(char *text)
{
	char *end;

	if (*text == '<') {
		end = text + 1 + strspn(text + 1, DIGITS);
		return *end == '>' ? end + 1 : text;
	}
	if (strncmp(text, "kern  :", strlen("kern  :")))
		return text;
	end = strstr(text, ": ");
	return end ? end + 2 : text;
}

/* Skips times and caller ids in brackets, but not a driver's tag such as "[drm]". */
static char *skip_brackets(char *text)
{
	while (*text == '[') {
		char *end = strchr(text, ']');

		if (!end || (text + 1 + strspn(text + 1, DIGITS " .+-<>TC") != end &&
			     !has_clock(text, end)))
			break;
		text = end + 1 + (end[1] == ' ');
	}
	return text;
}

/* Skips an ISO 8601 time, or a count of seconds since the epoch. */
static char *skip_numeric_time(char *text)
{
	char *end = text + strspn(text, DIGITS "TZ:.,+-");

	if (!isdigit((unsigned char)*text) || *end != ' ' || !isalnum((unsigned char)end[-1]))
		return text;
	return end + 1;
}

/* The first ": " ends the sender's tag, so a program that quotes the kernel does not pass. */
static char *skip_sender(char *text, bool after_time)
{
	char *end = strstr(text, ": ");
	size_t words = 0;
	char *tag;

	if (!end || (size_t)(end + 2 - text) < strlen(KERNEL_TAG))
		return text;
	tag = end + 2 - strlen(KERNEL_TAG);
	if (strncmp(tag, KERNEL_TAG, strlen(KERNEL_TAG)) || (tag > text && tag[-1] != ' '))
		return text;
	for (const char *next = text; next < tag; next++)
		words += next[0] == ' ' && next[1] != ' ';
	if (after_time ? words > 1 : (words > JOURNAL_WORDS || !has_clock(text, tag)))
		return text;
	/* syslog keeps the kernel's own time too. */
	return skip_brackets(end + 2);
}

char *skip_log_prefix(char *line)
{
	char *start = skip_level(line);
	char *text = skip_brackets(skip_numeric_time(start));

	return skip_sender(text, text != start);
}
