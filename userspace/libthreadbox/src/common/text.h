/* SPDX-License-Identifier: MIT */
/* Small helpers for text. */
#ifndef THREADBOX_TEXT_H
#define THREADBOX_TEXT_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/private.h"

#define TB_BLANKS " \t"

/*
 * Compares @text with @word, which is in lower case, ignoring case. strncasecmp() would not match
 * "ID" in a Turkish locale.
 */
static inline bool tb_is_word(const char *text, size_t length, const char *word)
{
	if (strlen(word) != length)
		return false;
	for (size_t i = 0; i < length; i++)
		if ((text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]) != word[i])
			return false;
	return true;
}

static inline bool tb_is(const char *text, const char *word)
{
	return tb_is_word(text, strlen(text), word);
}

/* Returns the number in @text, or -1 unless it is one to nine digits. */
static inline long tb_parse_number(const char *text)
{
	size_t digits = strspn(text, "0123456789");

	return digits && digits <= 9 && !text[digits] ? strtol(text, NULL, 10) : -1;
}

/* Copies @length bytes, and ends them with a NUL. The two may overlap. */
static inline void tb_copy(char *copy, const char *text, size_t length)
{
	memmove(copy, text, length);
	copy[length] = '\0';
}

/* Copies @length bytes as a string, without any trailing spaces and tabs. */
static inline void tb_copy_trimmed(char *copy, const char *text, size_t length)
{
	while (length && strchr(TB_BLANKS, text[length - 1]))
		length--;
	tb_copy(copy, text, length);
}

/* Returns what @print writes about @subject, as a string that the caller frees; or NULL. */
char *tb_print_to_text(void (*print)(FILE *out, const void *subject), const void *subject);

#endif
