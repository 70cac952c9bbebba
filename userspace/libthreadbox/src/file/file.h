/* SPDX-License-Identifier: MIT */
/* A policy file, divided into its parts. */
#ifndef THREADBOX_POLICY_FILE_H
#define THREADBOX_POLICY_FILE_H

#include "file/syntax.h"

/* A part is a section, or the lines above the first section. */
struct tb_part {
	/* This is NULL for the first part, which is no section. */
	char *name;
	/* This reader is at the part's first line, after any heading. */
	struct tb_reader start;
	/* These are line numbers, or 0. The version does not count as an option. */
	unsigned int first_option, promises, last_entry;
};

struct tb_policy_file {
	const char *path;
	char *text;
	size_t size;
	long version;
	unsigned int version_at;
	struct tb_part *parts;
	size_t part_count;
	/* It came from another process, whose paths were canonical. */
	bool is_received;
};

/* After each of these three, whether it succeeds or not, the caller calls tb_file_close(). */
int tb_file_open(struct tb_policy_file *file, const char *path);
/* This reads what another process sends, to which the limits on size do not apply. */
int tb_file_receive(struct tb_policy_file *file, int fd);
/* This takes @text for the contents of the file at @path. */
int tb_file_from_text(struct tb_policy_file *file, const char *path, const char *text);
void tb_file_close(struct tb_policy_file *file);

/* Returns the section called @name, or NULL. */
const struct tb_part *tb_file_section(const struct tb_policy_file *file, const char *name);
/* Prefixes the current message with the file's name and the line that @reader has read last. */
int tb_fail_at_line(const struct tb_policy_file *file, const struct tb_reader *reader);

/* This is in read_file.c. */
struct threadbox_policy *tb_part_load(const struct tb_policy_file *file,
				      const struct tb_part *part);

#endif
