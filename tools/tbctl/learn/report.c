// SPDX-License-Identifier: MIT
/* The report, for people and as JSON. */

#include <stdlib.h>
#include <threadbox_tool.h>

#include "common/escape.h"
#include "common/json.h"
#include "common/output.h"
#include "learn/io.h"

static char *paste_line(const struct findings *findings, const struct profile *profile,
			char **command)
{
	return profile == &findings->command ? learn_run_line(profile, command) :
					     learn_source_line(profile);
}

static void print_row(const char *label, const char *raw)
{
	char *text = as_text(raw);

	printf("  %-11s%s\n", label, text);
	free(text);
}

static void print_profile(const struct findings *findings, const struct profile *profile,
			  char **command)
{
	const char *kind = profile->named ? "Sandbox" : "Unnamed sandbox in thread";
	char words[TB_PROMISES_SIZE], *name = as_text(profile->name);
	char *line = paste_line(findings, profile, command);
	uint32_t unused = profile->declared & ~profile->used;

	printf("\n%s%s: %s%s\n", colour(stdout, BOLD),
	       profile == &findings->command ? "Command" : kind, name, colour(stdout, PLAIN));
	if (!profile->used)
		puts("  used no promise");
	for (int i = 0; i < PROMISE_COUNT; i++)
		if (profile->used & (1U << i))
			printf("  %-11s%s%s\n", tb_format_promises(1U << i, words),
			       profile->examples[i],
			       profile->promises & (1U << i) ? "" : " (granted by rules)");
	for (int rule = 0; rule < RULE_KINDS; rule++)
		for (size_t i = 0; i < profile->rules[rule].count; i++)
			print_row(rule_names[rule], profile->rules[rule].items[i]);
	for (size_t i = 0; i < profile->forbidden.count; i++)
		printf("  %sno policy allows this:%s %s\n", colour(stdout, RED),
		       colour(stdout, PLAIN), profile->forbidden.items[i]);
	/* A line of the log does not say whether the author or confine has made a promise. */
	if (unused)
		printf("  declared but never used: %s%s\n", tb_format_promises(unused, words),
		       unused & THREADBOX_PROMISE_THREADING ?
			       " (confine declares threading by itself)" : "");
	printf("  %s%s%s\n", colour(stdout, GREEN), line, colour(stdout, PLAIN));
	free(name);
	free(line);
}

void learn_print_text(const struct findings *findings, char **command)
{
	if (!findings->complete)
		printf("\n%sINCOMPLETE: more may be needed than is shown here.%s\n",
		       colour(stdout, RED), colour(stdout, PLAIN));
	for (const struct profile *profile = &findings->command; profile; profile = profile->next)
		print_profile(findings, profile, command);
}

static void write_strings(struct json *json, const char *key, const struct strings *strings)
{
	json_begin_array(json, key);
	for (size_t i = 0; i < strings->count; i++)
		json_text(json, NULL, strings->items[i]);
	json_end_array(json);
}

static void write_profile(struct json *json, const char *key, const struct findings *findings,
			  const struct profile *profile, char **command)
{
	char word[TB_PROMISES_SIZE], *line = paste_line(findings, profile, command);
	/* Scripts insert "paste" where a statement goes, so it cannot be a decorator. */
	char *statement = profile == &findings->command ? NULL : learn_permissions_line(profile);

	json_begin_object(json, key);
	json_text(json, "name", profile->name);
	json_bool(json, "named", profile->named);
	json_promises(json, "promises", profile->promises);
	json_promises(json, "used", profile->used);
	json_promises(json, "declared", profile->declared);
	json_promises(json, "unused", profile->declared & ~profile->used);
	json_begin_object(json, "examples");
	for (int i = 0; i < PROMISE_COUNT; i++)
		if (profile->used & (1U << i))
			json_text(json, tb_format_promises(1U << i, word), profile->examples[i]);
	json_end_object(json);
	json_begin_object(json, "rules");
	for (int kind = 0; kind < RULE_KINDS; kind++)
		write_strings(json, rule_names[kind], &profile->rules[kind]);
	json_end_object(json);
	write_strings(json, "forbidden", &profile->forbidden);
	json_text(json, "line", line);
	json_text(json, "paste", statement ?: line);
	json_end_object(json);
	free(statement);
	free(line);
}

void learn_print_json(const struct findings *findings, char **command)
{
	struct json json = { .out = stdout };

	json_begin_object(&json, NULL);
	write_profile(&json, "command", findings, &findings->command, command);
	json_begin_array(&json, "sandboxes");
	for (const struct profile *box = findings->command.next; box; box = box->next)
		write_profile(&json, NULL, findings, box, command);
	json_end_array(&json);
	json_bool(&json, "complete", findings->complete);
	json_end_object(&json);
}
