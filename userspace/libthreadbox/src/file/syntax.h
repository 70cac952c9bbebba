/* SPDX-License-Identifier: MIT */
/* The syntax of a policy file. */
#ifndef THREADBOX_POLICY_TEXT_H
#define THREADBOX_POLICY_TEXT_H

#include <limits.h>
#include <stdio.h>

#include "common/private.h"

#define TB_FIRST_VERSION 1
/* This version adds sections and variables. */
#define TB_SECTIONS_VERSION 2
/* This holds any line that tb_print_entry() writes, even a path in which every byte is escaped. */
#define TB_LINE_SIZE (4 * (PATH_MAX + NAME_MAX) + 64)

struct tb_reader {
	const char *next;
	const char *end;
	/* A longer line is an error. This is less than TB_LINE_SIZE. */
	int longest_line;
	/* The line read last. */
	unsigned int line;
	const char *line_start;
};

struct tb_entry {
	/* The line begins a section, whose name is in @value. */
	bool is_heading;
	char option[TB_LINE_SIZE];
	char value[TB_LINE_SIZE];
	/* If an unquoted value has a comment, this holds both. Otherwise it is "". */
	char commented[TB_LINE_SIZE];
};

int tb_reader_start(struct tb_reader *reader, const char *text, size_t size, int longest_line);
/* Returns 1 and the next entry, 0 at the end, or -1 for a bad line, which it moves past. */
int tb_reader_next(struct tb_reader *reader, struct tb_entry *entry);
/* Writes one line, with quotes and escapes wherever the reader would need them. */
void tb_print_entry(FILE *out, const char *option, const char *value);
void tb_print_heading(FILE *out, const char *name);
/* Replaces each ${NAME} in @value with that variable's value, and each $${ with ${. */
int tb_expand_variables(char value[TB_LINE_SIZE]);
/* Writes @length bytes so that tb_expand_variables() gives them back. */
void tb_print_without_variables(FILE *out, const char *text, size_t length);

#endif
