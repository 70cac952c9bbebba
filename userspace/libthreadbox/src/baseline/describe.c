// SPDX-License-Identifier: MIT
/* The baseline, for people to read. */

#include <stdio.h>
#include <stdlib.h>
#include <threadbox.h>

#include "baseline/baseline.h"
#include "common/lock.h"
#include "common/text.h"

static void print_access(FILE *out, uint32_t kind, uint32_t access)
{
	/* In the order of the THREADBOX_ACCESS_* bits. */
	static const char *const names[] = {
		"read", "list", "write", "execute", "connect", "bind",
	};
	const char *before = kind == THREADBOX_RULE_QUIET ? "quiet " : "allow ";

	for (size_t i = 0; i < TB_COUNT(names); i++) {
		if (access & (1U << i)) {
			fprintf(out, "%s%s", before, names[i]);
			before = ",";
		}
	}
	fputc(' ', out);
}

/* A path may hold a newline, and a rule must stay one line. */
static void print_escaped(FILE *out, const char *text)
{
	for (; *text; text++)
		fprintf(out, (unsigned char)*text < ' ' ? "\\x%02x" : "%c", *text);
}

static void print_path_rule(FILE *out, const struct tb_path_rule *rule)
{
	char promises[TB_PROMISES_SIZE];

	print_access(out, rule->kind, rule->access);
	print_escaped(out, rule->path);
	fputs(rule->flags & THREADBOX_PATH_SHALLOW ? "/" : "/**/", out);
	print_escaped(out, rule->pattern ? rule->pattern : "*");
	if (rule->flags & THREADBOX_PATH_NEWER)
		fputs(", if newer than the sandbox", out);
	if (rule->when & THREADBOX_PROMISE_ALL)
		fprintf(out, ", with %s", tb_format_promises(rule->when, promises));
	if (rule->when & THREADBOX_WHEN_COLLECTING)
		fputs(", while collecting garbage", out);
	fprintf(out, "  # %s\n", rule->source.option);
}

static void print_rules(FILE *out, const void *subject)
{
	const struct tb_rules *rules = subject;

	for (size_t i = 0; i < rules->path_count; i++)
		print_path_rule(out, &rules->paths[i]);
	for (size_t i = 0; i < rules->address_count; i++) {
		const struct tb_address_rule *rule = &rules->addresses[i];

		print_access(out, rule->match.kind, rule->match.access);
		fprintf(out, "%s  # %s\n", rule->source.value, rule->source.option);
	}
}

char *threadbox_baseline_describe(void)
{
	const struct tb_rules *rules;
	char *text;

	tb_lock();
	rules = tb_baseline_rules();
	text = rules ? tb_print_to_text(print_rules, rules) : NULL;
	tb_unlock();
	return text;
}
