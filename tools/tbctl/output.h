/* SPDX-License-Identifier: MIT */
/* Messages, and text that came from a log or a file name. */
#ifndef THREADBOX_OUTPUT_H
#define THREADBOX_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* As for env(1). */
#define EXIT_TBCTL_FAILED 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* "tbctl: ...\n" on stderr. Control characters in it are escaped. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Says it, and exits with EXIT_TBCTL_FAILED. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Dies if anything printed to standard output was lost. */
void flush_output(void);
/* Returns @pointer, or dies if it is NULL. */
void *allocated(void *pointer);
/* Like asprintf(), but returns the text or dies. */
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Each returns text that the caller frees, and that is safe on a terminal. */
char *as_text(const char *raw);
char *as_shell_word(const char *raw);

/* The Python package builds `tbctl run` alone, so that it needs no jansson. */
#ifndef TBCTL_RUN_ONLY
#include <jansson.h>

/* Valid UTF-8 whatever @raw holds. NULL gives JSON's null. */
json_t *as_json(const char *raw);
/* Prints one line of ASCII, and releases @value. */
void print_json(FILE *stream, json_t *value);
#endif

enum colour { PLAIN, BOLD, RED, GREEN, YELLOW };
/* The escape sequence, or "" unless @stream is a terminal that wants colour. */
const char *colour(FILE *stream, enum colour which);

#endif
