/* SPDX-License-Identifier: MIT */
/* The syntax of a policy file. Parsing makes no system call. */
#ifndef THREADBOX_POLICY_TEXT_H
#define THREADBOX_POLICY_TEXT_H

#include <stddef.h>

#define TB_LINE_SIZE 8192

struct tb_reader {
	const char *next;
	const char *end;
	/* The line read last. */
	unsigned int line;
	const char *line_start;
};

struct tb_entry {
	char option[TB_LINE_SIZE];
	char value[TB_LINE_SIZE];
	/* An unquoted value together with its comment; else "". */
	char commented[TB_LINE_SIZE];
};

int tb_reader_start(struct tb_reader *reader, const char *text, size_t size);
/* Returns 1 and the next entry, 0 at the end, or -1 for a bad line, which it moves past. */
int tb_reader_next(struct tb_reader *reader, struct tb_entry *entry);

#endif
