// SPDX-License-Identifier: MIT
/* The lines to paste: one for a shell, and one for Python. */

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

/* Writes a Python string in ASCII. A byte that is not UTF-8 is spelled as os.fsdecode() would. */
static void print_literal(FILE *out, const char *raw)
{
	fputc('"', out);
	while (*raw) {
		uint32_t code;
		size_t length = decode_utf8(raw, &code);

		if (!length)
			fprintf(out, "\\udc%02x", (unsigned char)*raw);
		else if (code >= 0x80)
			fprintf(out, code > 0xffff ? "\\U%08x" : "\\u%04x", code);
		else if (code < ' ' || code > '~')
			fprintf(out, "\\x%02x", code);
		else
			fprintf(out, code == '"' || code == '\\' ? "\\%c" : "%c", code);
		raw += length ?: 1;
	}
	fputc('"', out);
}

char *learn_permissions_line(const struct profile *profile)
{
	char promises[TB_PROMISES_SIZE], *line = NULL;
	size_t size;
	FILE *out = allocated(open_memstream(&line, &size));

	fprintf(out, "permissions(\"%s\"", tb_format_promises(profile->promises, promises));
	if (profile->named) {
		fputs(", ", out);
		print_literal(out, profile->name);
	}
	for (int kind = 0; kind < RULE_KINDS; kind++) {
		const struct strings *rules = &profile->rules[kind];

		if (!rules->count)
			continue;
		fprintf(out, ", %s=[", rule_names[kind]);
		for (size_t i = 0; i < rules->count; i++) {
			fputs(i ? ", " : "", out);
			print_literal(out, rules->items[i]);
		}
		fputc(']', out);
	}
	fputc(')', out);
	return allocated(fclose(out) ? NULL : line);
}
