/* SPDX-License-Identifier: MIT */
/* Messages for the user, and the ways in which tbctl fails. */
#ifndef THREADBOX_OUTPUT_H
#define THREADBOX_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* env(1) uses the same exit statuses. */
#define EXIT_TBCTL_FAILED 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* Prints "tbctl: ...\n" on standard error, with control characters escaped. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Prints a message as say() does, and exits with EXIT_TBCTL_FAILED. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Writes @line to standard error, and waits for as long as that takes. */
void print_line(const char *line);
/* Makes say() and die() hand their lines to @print, in place of print_line(). */
void print_messages_with(void (*print)(const char *line));
/* Writes every later message to the file @fd too, as a line; or only there, if @quiet. */
void record_messages(int fd, bool quiet);
/* Dies if anything printed to standard output was lost. */
void flush_output(void);
/* Returns @pointer, or dies if it is NULL. */
void *allocated(void *pointer);
/* Like asprintf(), but returns the text or dies. */
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2)));

enum colour { PLAIN, BOLD, RED, GREEN, YELLOW };
/* Returns the escape sequence, or "" unless @stream is a terminal that wants colour. */
const char *colour(FILE *stream, enum colour which);

#endif
