// SPDX-License-Identifier: MIT
/* The lines to paste: one for a shell, and one for Python. */

#include <stdlib.h>
#include <string.h>

#include "learn_io.h"
#include "output.h"
#include "promises.h"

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

/* @text is at a sequence of two bytes or more, in valid UTF-8. */
static unsigned int next_code_point(const unsigned char **text)
{
	int more = **text >= 0xf0 ? 3 : **text >= 0xe0 ? 2 : 1;
	unsigned int point = *(*text)++ & (0x3f >> more);

	while (more--)
		point = point << 6 | (*(*text)++ & 0x3f);
	return point;
}

/* In ASCII. Bytes that are not UTF-8 are spelled as os.fsdecode() spells them. */
static void print_literal(FILE *out, const char *raw)
{
	const unsigned char *text = (const unsigned char *)raw;
	json_t *valid = json_string(raw);

	fputc('"', out);
	while (*text) {
		if (*text >= 0x80 && valid) {
			unsigned int point = next_code_point(&text);

			fprintf(out, point > 0xffff ? "\\U%08x" : "\\u%04x", point);
		} else if (*text >= 0x80) {
			fprintf(out, "\\udc%02x", *text++);
		} else if (*text < ' ' || *text > '~') {
			fprintf(out, "\\x%02x", *text++);
		} else {
			if (*text == '"' || *text == '\\')
				fputc('\\', out);
			fputc(*text++, out);
		}
	}
	fputc('"', out);
	json_decref(valid);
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
