// SPDX-License-Identifier: MIT
/* The lines to paste: one for a shell, and one for each language. */

#include <stdlib.h>
#include <string.h>
#include <threadbox_tool.h>

#include "common/escape.h"
#include "common/output.h"
#include "learn/io.h"

static void print_word(FILE *out, const char *raw)
{
	char *word = as_shell_word(raw);

	fprintf(out, " %s", word);
	free(word);
}

char *learn_run_line(const struct profile *profile, char **command)
{
	char promises[TB_PROMISES_SIZE], *line = NULL;
	size_t size;
	FILE *out = allocated(open_memstream(&line, &size));

	fputs("tbctl run", out);
	if (profile->promises) {
		fputs(" -p", out);
		print_word(out, tb_format_promises(profile->promises, promises));
	}
	for (int kind = 0; kind < RULE_KINDS; kind++) {
		for (size_t i = 0; i < profile->rules[kind].count; i++) {
			fprintf(out, " --%s", rule_names[kind]);
			print_word(out, profile->rules[kind].items[i]);
		}
	}
	fputs(command ? " --" : " -- COMMAND", out);
	while (command && *command)
		print_word(out, *command++);
	return allocated(fclose(out) ? NULL : line);
}

/* A byte that is not UTF-8 is spelled as os.fsdecode() would. */
static void print_python_character(FILE *out, const char *raw, size_t length, uint32_t code)
{
	if (!length)
		fprintf(out, "\\udc%02x", (unsigned char)*raw);
	else if (code >= 0x80)
		fprintf(out, code > 0xffff ? "\\U%08x" : "\\u%04x", code);
	else
		fprintf(out, "\\x%02x", code);
}

/* Java reads a Unicode escape before anything else, so a control character needs an octal one. */
static void print_java_character(FILE *out, const char *raw, size_t length, uint32_t code)
{
	if (!length || code < 0x80)
		fprintf(out, "\\%03o", (unsigned char)*raw);
	else if (code > 0xffff)
		fprintf(out, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
	else
		fprintf(out, "\\u%04x", code);
}

/* Writes a string in ASCII. */
static void print_literal(FILE *out, enum language language, const char *raw)
{
	fputc('"', out);
	while (*raw) {
		uint32_t code = 0;
		size_t length = decode_utf8(raw, &code);

		if (*raw >= ' ' && *raw <= '~')
			fprintf(out, *raw == '"' || *raw == '\\' ? "\\%c" : "%c", *raw);
		else if (language == LANGUAGE_PYTHON)
			print_python_character(out, raw, length, code);
		else if (language == LANGUAGE_JAVA)
			print_java_character(out, raw, length, code);
		else
			for (size_t i = 0; i < (length ?: 1); i++)
				fprintf(out, "\\%03o", (unsigned char)raw[i]);
		raw += length ?: 1;
	}
	fputc('"', out);
}

static void print_python(FILE *out, const char *function, const struct profile *profile,
			 const char *promises)
{
	fprintf(out, "%s(\"%s\"", function, promises);
	if (profile->named) {
		fputs(", ", out);
		print_literal(out, LANGUAGE_PYTHON, profile->name);
	}
	for (int kind = 0; kind < RULE_KINDS; kind++) {
		const struct strings *rules = &profile->rules[kind];

		if (!rules->count)
			continue;
		fprintf(out, ", %s=[", rule_names[kind]);
		for (size_t i = 0; i < rules->count; i++) {
			fputs(i ? ", " : "", out);
			print_literal(out, LANGUAGE_PYTHON, rules->items[i]);
		}
		fputc(']', out);
	}
	fputc(')', out);
}

static void print_java(FILE *out, const struct profile *profile, const char *promises)
{
	fprintf(out, "Threadbox.confine(Policy.builder(\"%s\")", promises);
	if (profile->named) {
		fputs(".name(", out);
		print_literal(out, LANGUAGE_JAVA, profile->name);
		fputc(')', out);
	}
	for (int kind = 0; kind < RULE_KINDS; kind++) {
		bool is_path = kind == RULE_READ || kind == RULE_WRITE;

		for (size_t i = 0; i < profile->rules[kind].count; i++) {
			fprintf(out, ".%s(%s", rule_names[kind], is_path ? "Path.of(" : "");
			print_literal(out, LANGUAGE_JAVA, profile->rules[kind].items[i]);
			fputs(is_path ? "))" : ")", out);
		}
	}
	fputs(".build(), task)", out);
}

/* C has no confine. The line is an expression, which is 0 once the thread is confined. */
static void print_c(FILE *out, const struct profile *profile, const char *promises)
{
	bool has_rules = false;

	for (int kind = 0; kind < RULE_KINDS; kind++)
		has_rules |= profile->rules[kind].count > 0;
	fprintf(out, has_rules ? "!(policy = threadbox_policy_new(\"%s\", " :
				 "threadbox_permissions(\"%s\", ", promises);
	if (profile->named)
		print_literal(out, LANGUAGE_C, profile->name);
	fprintf(out, "%s%s", profile->named ? "" : "NULL", has_rules ? "))" : ", false)");
	for (int kind = 0; kind < RULE_KINDS; kind++) {
		for (size_t i = 0; i < profile->rules[kind].count; i++) {
			fprintf(out, " || threadbox_policy_set(policy, \"%s\", ", rule_names[kind]);
			print_literal(out, LANGUAGE_C, profile->rules[kind].items[i]);
			fputc(')', out);
		}
	}
	fputs(has_rules ? " || threadbox_policy_apply(policy)" : "", out);
}

char *learn_source_line(const struct profile *profile)
{
	char promises[TB_PROMISES_SIZE], *line = NULL;
	size_t size;
	FILE *out = allocated(open_memstream(&line, &size));

	tb_format_promises(profile->promises, promises);
	if (profile->language == LANGUAGE_JAVA)
		print_java(out, profile, promises);
	else if (profile->language == LANGUAGE_C)
		print_c(out, profile, promises);
	else
		print_python(out, "@confine", profile, promises);
	return allocated(fclose(out) ? NULL : line);
}

char *learn_permissions_line(const struct profile *profile)
{
	char promises[TB_PROMISES_SIZE], *line = NULL;
	size_t size;
	FILE *out = allocated(open_memstream(&line, &size));

	print_python(out, "permissions", profile, tb_format_promises(profile->promises, promises));
	return allocated(fclose(out) ? NULL : line);
}
