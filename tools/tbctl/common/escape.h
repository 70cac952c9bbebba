/* SPDX-License-Identifier: MIT */
/* Escaping text from a log or a file name, so that a terminal or shell does not interpret it. */
#ifndef THREADBOX_ESCAPE_H
#define THREADBOX_ESCAPE_H

#include <stddef.h>
#include <stdint.h>

/* Each returns text that the caller frees, and that is safe on a terminal. */
char *as_text(const char *raw);
char *as_shell_word(const char *raw);

/*
 * Stores the character at @text in @code and returns its length, or returns 0 if it is not UTF-8.
 */
size_t decode_utf8(const char *text, uint32_t *code);

#endif
