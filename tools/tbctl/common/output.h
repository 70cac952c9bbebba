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
/* Works like say(), for the reason why tbctl fails. */
void say_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* From now on say() prints nothing, though it still records. */
void print_only_errors(void);
/* Prints a message as say_error() does, and exits with EXIT_TBCTL_FAILED. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Waits for as long as it takes to write the bytes. Returns false if they cannot be written. */
bool write_all(int fd, const char *bytes, size_t length);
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
