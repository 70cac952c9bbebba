// SPDX-License-Identifier: MIT
/* A policy file, divided into its parts. */

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/arrays.h"
#include "common/error.h"
#include "common/text.h"
#include "file/file.h"
#include "policy/options.h"

#define LONGEST_LINE 8191
#define FILE_MIB 16
#define FILE_SIZE (FILE_MIB << 20)
#define SECTIONS_MAX 4096
#define NO_BREAK_SPACE "\xc2\xa0"

static int fail_to_read(void)
{
	return tb_fail(EINVAL, "cannot read the policy file: %s: check its path and permissions",
		       tb_describe(errno));
}

/* Reads to the end of @fd, or until there are more than @most bytes. */
static int read_text(struct tb_policy_file *file, int fd, size_t most)
{
	size_t room = 0;

	while (file->size <= most) {
		ssize_t count;

		if (file->size == room) {
			char *text = realloc(file->text, room = 2 * room + BUFSIZ);

			if (!text)
				return tb_fail_no_memory();
			file->text = text;
		}
		count = read(fd, file->text + file->size, room - file->size);
		if (!count)
			return 0;
		if (count > 0)
			file->size += count;
		else if (errno != EINTR)
			return fail_to_read();
	}
	return tb_fail(EINVAL, "a policy file holds at most %d MiB: use fewer rules", FILE_MIB);
}

/*
 * Adds a hint to the error if the text has a no-break space, as text pasted from a web page may.
 * Such a space is not converted, because a file name may hold one.
 */
static int mention_no_break_space(const char *text, const char *end)
{
	if (!memmem(text, end - text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
		return -1;
	return tb_fail(errno, "%s; a no-break space is not a blank: retype any that should be",
		       threadbox_error());
}

int tb_fail_at_line(const struct tb_policy_file *file, const struct tb_reader *reader)
{
	tb_fail_within("%s:%u", file->path, reader->line);
	return mention_no_break_space(reader->line_start, reader->next);
}

/* The version is checked first, because a newer format may have lines that this reader rejects. */
static int find_version(struct tb_policy_file *file, struct tb_reader reader,
			struct tb_entry *entry)
{
	bool has_sections = false;
	int result;

	while ((result = tb_reader_next(&reader, entry))) {
		has_sections |= result > 0 && entry->is_heading;
		if (result < 0 || !tb_is(entry->option, "version"))
			continue;
		file->version_at = reader.line;
		file->version = tb_parse_number(entry->value);
		if (file->version > TB_SECTIONS_VERSION)
			return tb_fail(EINVAL,
				       "%s:%u: format version %s is newer than this library, which "
				       "reads versions %d and %d: upgrade Threadbox", file->path,
				       reader.line, entry->value, TB_FIRST_VERSION,
				       TB_SECTIONS_VERSION);
		if (file->version < TB_FIRST_VERSION)
			return tb_fail(EINVAL, "%s:%u: bad version \"%.32s\": write version = %d, "
				       "or %d for a file with sections", file->path, reader.line,
				       entry->value, TB_FIRST_VERSION, TB_SECTIONS_VERSION);
		if (has_sections)
			return tb_fail(EINVAL, "%s:%u: the version is inside a section: move it "
				       "above the first one", file->path, reader.line);
		return 0;
	}
	return tb_fail(EINVAL, "%s: the format version is missing: add the line \"version = %d\"",
		       file->path, has_sections ? TB_SECTIONS_VERSION : TB_FIRST_VERSION);
}

const struct tb_part *tb_file_section(const struct tb_policy_file *file, const char *name)
{
	for (size_t i = 1; i < file->part_count; i++)
		if (!strcmp(file->parts[i].name, name))
			return &file->parts[i];
	return NULL;
}

static int add_part(struct tb_policy_file *file, const char *name, const struct tb_reader *start)
{
	const struct tb_part *same = name ? tb_file_section(file, name) : NULL;
	struct tb_part *parts, part = { .start = *start, .last_entry = start->line };

	if (name && file->version < TB_SECTIONS_VERSION)
		return tb_fail(EINVAL, "sections need a newer format: write version = %d",
			       TB_SECTIONS_VERSION);
	if (same)
		return tb_fail(EINVAL, "[%.256s] begins on line %u already: join the two", name,
			       same->start.line);
	if (file->part_count > SECTIONS_MAX)
		return tb_fail(EINVAL, "a policy file holds at most %d sections: name packages "
			       "instead of their functions", SECTIONS_MAX);
	parts = tb_with_room(file->parts, file->part_count, sizeof(*parts));
	if (parts)
		file->parts = parts;
	if (!parts || (name && !(part.name = strdup(name))))
		return tb_fail_no_memory();
	parts[file->part_count++] = part;
	return 0;
}

static int note_entry(struct tb_policy_file *file, const struct tb_entry *entry, unsigned int line)
{
	struct tb_part *part = &file->parts[file->part_count - 1];
	const struct tb_option *option;

	part->last_entry = line;
	if (line == file->version_at)
		return 0;
	if (tb_is(entry->option, "version"))
		return tb_fail(EINVAL, "version is set on line %u already: keep one of them",
			       file->version_at);
	option = tb_find_option(entry->option);
	if (!option)
		return -1;
	part->first_option = part->first_option ?: line;
	if (option->id == TB_PROMISES)
		part->promises = line;
	return 0;
}

static int divide(struct tb_policy_file *file, struct tb_reader reader, struct tb_entry *entry)
{
	int result;

	if (find_version(file, reader, entry) < 0)
		return mention_no_break_space(reader.next, reader.end);
	if (add_part(file, NULL, &reader) < 0)
		return -1;
	while ((result = tb_reader_next(&reader, entry))) {
		if (result > 0)
			result = entry->is_heading ? add_part(file, entry->value, &reader) :
						     note_entry(file, entry, reader.line);
		if (result < 0)
			return tb_fail_at_line(file, &reader);
	}
	return 0;
}

static int parse(struct tb_policy_file *file, int longest_line)
{
	struct tb_reader reader;
	struct tb_entry *entry;
	int result;

	if (tb_reader_start(&reader, file->text, file->size, longest_line) < 0)
		return tb_fail_within("%s", file->path);
	entry = malloc(sizeof(*entry));
	result = entry ? divide(file, reader, entry) : tb_fail_no_memory();
	free(entry);
	return result;
}

int tb_file_open(struct tb_policy_file *file, const char *path)
{
	int fd, result;

	*file = (struct tb_policy_file) { .path = path };
	if (!path)
		return tb_fail(EINVAL, "the policy file's path is NULL: name a file");
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	result = fd < 0 ? fail_to_read() : read_text(file, fd, FILE_SIZE);
	if (fd >= 0)
		tb_close(fd);
	return result < 0 ? tb_fail_within("%s", path) : parse(file, LONGEST_LINE);
}

int tb_file_receive(struct tb_policy_file *file, int fd)
{
	*file = (struct tb_policy_file) { .path = "the policy", .is_received = true };
	if (read_text(file, fd, SIZE_MAX) < 0)
		return tb_fail_within("%s", file->path);
	return parse(file, TB_LINE_SIZE - 1);
}

int tb_file_from_text(struct tb_policy_file *file, const char *path, const char *text)
{
	*file = (struct tb_policy_file) {
		.path = path, .text = strdup(text), .size = strlen(text),
	};
	return file->text ? parse(file, TB_LINE_SIZE - 1) : tb_fail_no_memory();
}

void tb_file_close(struct tb_policy_file *file)
{
	for (size_t i = 0; i < file->part_count; i++)
		free(file->parts[i].name);
	free(file->parts);
	free(file->text);
}

/* Moves a file that has been opened with @result to the heap, or closes it. */
static struct tb_policy_file *kept(struct tb_policy_file *file, int result)
{
	struct tb_policy_file *copy = result < 0 ? NULL : malloc(sizeof(*copy));

	if (copy)
		return memcpy(copy, file, sizeof(*copy));
	if (result == 0)
		tb_fail_no_memory();
	tb_file_close(file);
	return NULL;
}

struct tb_policy_file *tb_policy_file_at(const char *path)
{
	struct tb_policy_file file;

	return kept(&file, tb_file_open(&file, path));
}

struct tb_policy_file *tb_policy_file_of(const char *name, const char *text)
{
	struct tb_policy_file file;

	return kept(&file, tb_file_from_text(&file, name, text));
}

struct tb_policy_file *tb_policy_file_received(int fd)
{
	struct tb_policy_file file;

	return kept(&file, tb_file_receive(&file, fd));
}
