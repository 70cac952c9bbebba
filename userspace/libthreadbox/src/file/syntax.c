// SPDX-License-Identifier: MIT
/* The syntax of a policy file. */

#include <errno.h>
#include <stdlib.h>

#include "common/error.h"
#include "common/text.h"
#include "file/syntax.h"

#define BOM "\xef\xbb\xbf"
#define PLAIN_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/._-+:*[]@"
#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define HEX_DIGITS "0123456789abcdefABCDEF"

int tb_reader_start(struct tb_reader *reader, const char *text, size_t size, int longest_line)
{
	*reader = (struct tb_reader) {
		.next = text, .end = text + size, .longest_line = longest_line,
	};
	if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2) ||
			  !text[0] != !text[1]))
		return tb_fail(EINVAL, "the file is in UTF-16 or UTF-32: save it as UTF-8");
	if (memchr(text, '\0', size))
		return tb_fail(EINVAL, "the file holds a NUL byte: a policy is UTF-8 text");
	if (size >= strlen(BOM) && !memcmp(text, BOM, strlen(BOM)))
		reader->next += strlen(BOM);
	return 0;
}

static int read_line(struct tb_reader *reader, char line[TB_LINE_SIZE])
{
	const char *start = reader->next, *end = start;

	while (end < reader->end && *end != '\n' && *end != '\r')
		end++;
	reader->next = end;
	if (reader->next < reader->end && *reader->next == '\r')
		reader->next++;
	if (reader->next < reader->end && *reader->next == '\n')
		reader->next++;
	reader->line++;
	reader->line_start = start;
	if (end - start > reader->longest_line)
		return tb_fail(EINVAL, "the line is too long: use at most %d bytes",
			       reader->longest_line);
	tb_copy_trimmed(line, start, end - start);
	return 0;
}

/* @text follows a backslash. Returns the bytes that the escape takes, or 0 for a bad one. */
static size_t unescape(const char *text, char *byte)
{
	char digits[3] = "";

	*byte = *text;
	if (*text == '\\' || *text == '"')
		return 1;
	if (*text != 'x' || strspn(text + 1, HEX_DIGITS) < 2)
		return 0;
	memcpy(digits, text + 1, 2);
	*byte = (char)strtoul(digits, NULL, 16);
	return *byte ? 3 : 0;
}

/* Moves *@quoted past the closing quote. */
static int unquote(const char **quoted, char *value)
{
	const char *text = *quoted;

	for (text++; *text != '"'; text++, value++) {
		size_t length;

		*value = *text;
		if (!*text)
			return tb_fail(EINVAL, "the closing quote is missing: add it");
		if (*text != '\\')
			continue;
		length = unescape(text + 1, value);
		if (!length)
			return tb_fail(EINVAL,
				       "bad escape \"%.4s\": use \\\\, \\\" or \\x01 to \\xff",
				       text);
		text += length;
	}
	*value = '\0';
	*quoted = text + 1 + strspn(text + 1, TB_BLANKS);
	return 0;
}

static int parse_quoted(const char *text, char *value)
{
	if (unquote(&text, value) < 0)
		return -1;
	if (*text && *text != '#')
		return tb_fail(EINVAL,
			       "\"%.64s\" follows the closing quote: write one value a line", text);
	return 0;
}

static int parse_heading(const char *text, struct tb_entry *entry)
{
	text += 1 + strspn(text + 1, TB_BLANKS);
	if (*text != '"') {
		tb_copy_trimmed(entry->value, text, strcspn(text, "]"));
		text += strcspn(text, "]");
	} else if (unquote(&text, entry->value) < 0) {
		return -1;
	}
	if (*text != ']')
		return tb_fail(EINVAL, "the section's name lacks its closing ]: add it");
	text += 1 + strspn(text + 1, TB_BLANKS);
	if (*text && *text != '#')
		return tb_fail(EINVAL, "\"%.64s\" follows the section's name: give it a line of "
			       "its own", text);
	if (!*entry->value)
		return tb_fail(EINVAL,
			       "the section has no name: write [package] or [module:function]");
	*entry->option = *entry->commented = '\0';
	return 0;
}

static int parse_line(const char *text, struct tb_entry *entry)
{
	size_t length = strcspn(text, TB_BLANKS "=:");
	bool separated;

	tb_copy_trimmed(entry->option, text, length);
	text += length + strspn(text + length, TB_BLANKS);
	separated = *text == '=' || *text == ':';
	if (separated)
		text += 1 + strspn(text + 1, TB_BLANKS);
	if (!length || (!separated && !*text))
		return tb_fail(EINVAL, "\"%.64s\" is not an entry: write option = value",
			       length ? entry->option : text);
	*entry->commented = '\0';
	if (*text == '"')
		return parse_quoted(text, entry->value);
	for (length = 0; text[length]; length++) {
		if (text[length] == '#' && (!length || strchr(TB_BLANKS, text[length - 1]))) {
			tb_copy_trimmed(entry->commented, text, strlen(text));
			break;
		}
	}
	tb_copy_trimmed(entry->value, text, length);
	return 0;
}

int tb_reader_next(struct tb_reader *reader, struct tb_entry *entry)
{
	char line[TB_LINE_SIZE];

	while (reader->next < reader->end) {
		const char *text;

		if (read_line(reader, line) < 0)
			return -1;
		text = line + strspn(line, TB_BLANKS);
		entry->is_heading = *text == '[';
		if (*text && *text != '#')
			return (entry->is_heading ? parse_heading : parse_line)(text, entry) ?: 1;
	}
	return 0;
}

static void print_quoted(FILE *out, const char *text)
{
	fputc('"', out);
	for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
		if (*byte < ' ' || *byte > '~')
			fprintf(out, "\\x%02x", *byte);
		else
			fprintf(out, *byte == '"' || *byte == '\\' ? "\\%c" : "%c", *byte);
	}
	fputc('"', out);
}

void tb_print_entry(FILE *out, const char *option, const char *value)
{
	fprintf(out, "%s = ", option);
	if (*value && !value[strspn(value, PLAIN_BYTES)])
		fputs(value, out);
	else
		print_quoted(out, value);
	fputc('\n', out);
}

void tb_print_heading(FILE *out, const char *name)
{
	fputc('[', out);
	if (!name[strspn(name, NAME_BYTES "./:-<>")])
		fputs(name, out);
	else
		print_quoted(out, name);
	fputs("]\n", out);
}

/* @text starts with ${, and *@length is set to the length of the whole reference. */
static const char *look_up_variable(const char *text, size_t *length)
{
	size_t name_length = strspn(text + 2, NAME_BYTES);
	char name[NAME_MAX + 1];
	const char *value;

	if (!name_length || name_length > NAME_MAX || text[2 + name_length] != '}') {
		tb_fail(EINVAL, "\"%.64s\" names no variable: write ${NAME}, or $${ for a plain ${",
			text);
		return NULL;
	}
	tb_copy(name, text + 2, name_length);
	*length = name_length + 3;
	value = secure_getenv(name);
	/* An empty one would turn ${STATE}/cache into a path at the root. */
	if (value && *value)
		return value;
	tb_fail(EINVAL, "the variable %s is %s: set it, or write the value here", name,
		value ? "empty" : "not set");
	return NULL;
}

int tb_expand_variables(char value[TB_LINE_SIZE])
{
	for (char *next = value; (next = strchr(next, '$'));) {
		bool is_escaped = !strncmp(next, "$${", 3);
		size_t old_length = is_escaped ? 3 : 1, new_length;
		const char *new;

		if (next[1] == '{')
			new = look_up_variable(next, &old_length);
		else
			new = is_escaped ? "${" : "$";
		if (!new)
			return -1;
		new_length = strlen(new);
		if (strlen(value) - old_length + new_length >= TB_LINE_SIZE)
			return tb_fail(EINVAL,
				       "its variables make the value too long: shorten them");
		memmove(next + new_length, next + old_length, strlen(next + old_length) + 1);
		next = mempcpy(next, new, new_length);
	}
	return 0;
}

void tb_print_without_variables(FILE *out, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '$' && i + 1 < length && text[i + 1] == '{')
			fputc('$', out);
		fputc(text[i], out);
	}
}
