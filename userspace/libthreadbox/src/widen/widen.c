// SPDX-License-Identifier: MIT
/* Editing the text of a policy file, so that it allows more and keeps what its author wrote. */

#include <errno.h>
#include <libgen.h>

#include "common/error.h"
#include "common/text.h"
#include "file/file.h"
#include "widen/changes.h"

/* What happens at one line of the file. Line 0 stands for the end. */
struct edit {
	/* This takes the place of the line, which keeps only its comment. */
	char *replacement;
	/* These lines follow it. */
	char *more;
};

struct editor {
	const struct tb_widening *widening;
	struct tb_policy_file file;
	struct edit *edits;
	bool *is_dropped;
	size_t line_count;
	bool adds_sections;
	/* This is the file's directory, or NULL. */
	char *directory;
};

static int append(char **text, const char *more)
{
	char *longer;

	if (asprintf(&longer, "%s%s", *text ?: "", more) < 0)
		return tb_fail_no_memory();
	free(*text);
	*text = longer;
	return 0;
}

static int place_lines(struct editor *editor, const struct tb_part *part, uint32_t old_promises,
		       uint32_t promises, const char *rules)
{
	struct edit *last = &editor->edits[part ? part->last_entry : 0];
	char words[TB_PROMISES_SIZE], line[sizeof("promises = ") + TB_PROMISES_SIZE];

	snprintf(line, sizeof(line), "promises = %s", tb_format_promises(promises, words));
	if (promises != old_promises && part && part->promises) {
		if (append(&editor->edits[part->promises].replacement, line) < 0)
			return -1;
	} else if (promises != old_promises || (!part && !*rules)) {
		if (append(&last->more, promises ? line : "promises =") < 0 ||
		    append(&last->more, "\n") < 0)
			return -1;
	}
	return append(&last->more, rules);
}

/* @part is NULL for a section that is new, and whose heading is in place. */
static int widen_part(struct editor *editor, const struct tb_part *part,
		      const struct tb_addition *addition)
{
	struct threadbox_policy *old =
		part ? tb_part_load(&editor->file, part) : threadbox_policy_new("", NULL);
	struct tb_changes changes = {
		.old = old,
		.more = addition->policy,
		.directory = addition->section ? editor->directory : NULL,
		.has_variables = editor->adds_sections ||
				 editor->file.version >= TB_SECTIONS_VERSION,
		.note = editor->widening->note,
		.is_dropped = editor->is_dropped,
	};
	char *rules = NULL;
	size_t size;
	int result;

	if (!old)
		return -1;
	changes.out = open_memstream(&rules, &size);
	result = changes.out ? tb_find_changes(&changes) : tb_fail_no_memory();
	if (changes.out && fclose(changes.out) && result == 0)
		result = tb_fail_no_memory();
	if (result == 0)
		result = place_lines(editor, part, old->promises, changes.promises, rules);
	free(rules);
	threadbox_policy_free(old);
	return result;
}

static void print_heading(FILE *out, const void *name)
{
	fputc('\n', out);
	tb_print_heading(out, name);
}

static bool has_only_sections(const struct tb_policy_file *file)
{
	return file->part_count > 1 && !file->parts->first_option;
}

/* A section's sandbox has another name than its heading if the section says so. */
static const struct tb_part *section_for(const struct tb_policy_file *file, const char *name)
{
	const struct tb_part *found = tb_file_section(file, name);

	for (size_t i = 1; !found && i < file->part_count; i++) {
		struct threadbox_policy *policy = tb_part_load(file, &file->parts[i]);

		if (policy && !strcmp(policy->name, name))
			found = &file->parts[i];
		threadbox_policy_free(policy);
	}
	return found;
}

static int apply(struct editor *editor, const struct tb_addition *addition)
{
	const struct tb_policy_file *file = &editor->file;
	const struct tb_part *part;
	char *heading;
	int result;

	if (!addition->section)
		return has_only_sections(file) ? 0 : widen_part(editor, file->parts, addition);
	part = section_for(file, addition->section);
	if (part)
		return widen_part(editor, part, addition);
	/* Such a file is for threadbox.install(), which takes each section for the name of code. */
	if (has_only_sections(file)) {
		editor->widening->note("the sandbox \"%s\" is left out, as the file has no section "
				       "for it", addition->section);
		return 0;
	}
	heading = tb_print_to_text(print_heading, addition->section);
	result = heading ? append(&editor->edits[0].more, heading) : -1;
	free(heading);
	return result ?: widen_part(editor, NULL, addition);
}

static void print_line(FILE *out, const struct editor *editor, size_t number, const char *text,
		       size_t length)
{
	const char *replacement = editor->edits[number].replacement;
	bool is_upgraded = editor->adds_sections && editor->file.version < TB_SECTIONS_VERSION;
	const char *comment = memchr(text, '#', length);

	if (is_upgraded && number == editor->file.version_at)
		replacement = "version = 2";
	if (replacement)
		fprintf(out, "%s%s%.*s", replacement, comment ? "  " : "",
			comment ? (int)(text + length - comment) : 0, comment ?: "");
	else if (editor->is_dropped[number])
		fprintf(out, "# Replaced by a wider line: %.*s", (int)length, text);
	else if (is_upgraded)
		tb_print_without_variables(out, text, length);
	else
		fwrite(text, 1, length, out);
}

/* New lines end as the file's first line does. */
static void print_more(FILE *out, const char *more, const char *line_end)
{
	for (; more && *more; more++)
		if (*more == '\n')
			fputs(line_end, out);
		else
			fputc(*more, out);
}

static void print_file(FILE *out, const void *subject)
{
	const struct editor *editor = subject;
	const char *text = editor->file.parts->start.next, *end = editor->file.parts->start.end;
	const char *line_end = NULL;

	fwrite(editor->file.text, 1, text - editor->file.text, out);
	for (size_t number = 1; text < end; number++) {
		const char *next = text;

		while (next < end && *next != '\r' && *next != '\n')
			next++;
		print_line(out, editor, number, text, next - text);
		text = next + (next + 1 < end && !memcmp(next, "\r\n", 2) ? 2 : next < end);
		line_end = line_end ?: text - next == 2 ? "\r\n" : "\n";
		fputs(line_end, out);
		print_more(out, editor->edits[number].more, line_end);
	}
	print_more(out, editor->edits[0].more, line_end);
}

static char *edit(struct editor *editor)
{
	const struct tb_widening *widening = editor->widening;
	char *path = strdup(widening->path);

	editor->directory = path ? realpath(dirname(path), NULL) : NULL;
	free(path);
	for (size_t i = 0; i < editor->file.size; i++)
		editor->line_count += editor->file.text[i] == '\n' || editor->file.text[i] == '\r';
	editor->edits = calloc(editor->line_count + 2, sizeof(*editor->edits));
	editor->is_dropped = calloc(editor->line_count + 2, sizeof(*editor->is_dropped));
	if (!editor->edits || !editor->is_dropped) {
		tb_fail_no_memory();
		return NULL;
	}
	for (size_t i = 0; i < widening->count; i++)
		editor->adds_sections |= widening->additions[i].section != NULL;
	for (size_t i = 0; i < widening->count; i++)
		if (apply(editor, &widening->additions[i]) < 0)
			return NULL;
	return tb_print_to_text(print_file, editor);
}

char *tb_policy_file_widened(const struct tb_widening *widening)
{
	struct editor editor = { .widening = widening };
	int result = widening->text ?
			     tb_file_from_text(&editor.file, widening->path, widening->text) :
			     tb_file_open(&editor.file, widening->path);
	char *text = result < 0 ? NULL : edit(&editor);

	for (size_t i = 0; editor.edits && i <= editor.line_count + 1; i++) {
		free(editor.edits[i].replacement);
		free(editor.edits[i].more);
	}
	free(editor.edits);
	free(editor.is_dropped);
	free(editor.directory);
	tb_file_close(&editor.file);
	return text;
}

int tb_policy_file_has_rules(const char *path)
{
	struct tb_policy_file file;
	int result = tb_file_open(&file, path);

	for (size_t i = 0; result >= 0 && i < file.part_count; i++) {
		struct threadbox_policy *policy = tb_part_load(&file, &file.parts[i]);

		result = policy ? result || tb_policy_reach(policy) != policy->promises : -1;
		threadbox_policy_free(policy);
	}
	tb_file_close(&file);
	return result;
}
