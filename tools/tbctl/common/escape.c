// SPDX-License-Identifier: MIT
/* Escaping text from a log or a file name, so that a terminal or shell does not interpret it. */

#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "common/output.h"

#define PLAIN_IN_A_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+:,./@"
#define ESCAPE_LENGTH (sizeof("\\xNN") - 1)

/* This is written out because mbrtowc() decodes UTF-8 only in a UTF-8 locale. */
size_t decode_utf8(const char *text, uint32_t *code)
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

/* Matches control characters, line separators, and marks that reorder text on a terminal. */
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
		size_t length = decode_utf8(raw, &code);

		if (length && !unwanted(code)) {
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
