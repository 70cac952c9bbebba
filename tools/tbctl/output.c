// SPDX-License-Identifier: MIT
/* Messages, and text that came from a log or a file name. */

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output.h"

#define PLAIN_IN_A_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+:,./@"
#define ESCAPE_LENGTH (sizeof("\\xNN") - 1)

/* The length of the UTF-8 character at @text, or 0. mbrtowc() would depend on the locale. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	unsigned char first = *text;
	size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;

	*code = first;
	if (first < 0x80)
		return 1;
	if (first < 0xc0 || first > 0xf4)
		return 0;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* Controls, line separators, and marks that reorder what a terminal shows. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static bool is_control_or_quoting(uint32_t code)
{
	return is_control(code) || code == '\'' || code == '\\';
}

/* Writes as \xNN the bytes that are not UTF-8, and those of @unwanted characters. */
static char *escape(const char *raw, bool (*unwanted)(uint32_t code))
{
	char *text = allocated(malloc(strlen(raw) * ESCAPE_LENGTH + 1)), *end = text;

	while (*raw) {
		uint32_t code;
		size_t length = decode(raw, &code);

		if (length && !(unwanted && unwanted(code))) {
			end = mempcpy(end, raw, length);
			raw += length;
		} else {
			end += sprintf(end, "\\x%02x", (unsigned char)*raw++);
		}
	}
	*end = '\0';
	return text;
}

char *as_text(const char *raw)
{
	return escape(raw, is_control);
}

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

char *as_shell_word(const char *raw)
{
	char *text = as_text(raw), *word;

	if (*raw && !raw[strspn(raw, PLAIN_IN_A_SHELL)])
		return text;
	if (strcmp(text, raw)) {
		free(text);
		text = escape(raw, is_control_or_quoting);
		word = formatted("$'%s'", text);
	} else {
		char *end = word = allocated(malloc(strlen(raw) * strlen("'\\''") + sizeof("''")));

		*end++ = '\'';
		for (; *raw; raw++)
			end = *raw == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, raw, 1);
		strcpy(end, "'");
	}
	free(text);
	return word;
}

#ifndef TBCTL_RUN_ONLY
json_t *as_json(const char *raw)
{
	json_t *value;
	char *text;

	if (!raw)
		return json_null();
	text = escape(raw, NULL);
	value = allocated(json_string(text));
	free(text);
	return value;
}

void print_json(FILE *stream, json_t *value)
{
	char *text = allocated(json_dumps(value, JSON_ENSURE_ASCII | JSON_ENCODE_ANY));

	fprintf(stream, "%s\n", text);
	free(text);
	json_decref(value);
}
#endif

static void say_list(const char *format, va_list arguments)
{
	char *raw, *text;

	text = as_text(allocated(vasprintf(&raw, format, arguments) < 0 ? NULL : raw));
	fprintf(stderr, "tbctl: %s\n", text);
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
