// SPDX-License-Identifier: MIT
/* The report, for people and as JSON. */

#include <stdlib.h>

#include "learn_io.h"
#include "output.h"
#include "promise_list.h"

static char *paste_line(const struct lesson *lesson, const struct profile *profile, char **command)
{
	return profile == &lesson->command ? learn_run_line(profile, command) :
					     learn_permissions_line(profile);
}

static void print_row(const char *label, const char *raw)
{
	char *text = as_text(raw);

	printf("  %-11s%s\n", label, text);
	free(text);
}

static void print_profile(const struct lesson *lesson, const struct profile *profile,
			  char **command)
{
	const char *kind = profile->named ? "Sandbox" : "Unnamed sandbox in thread";
	char words[TB_PROMISES_SIZE], *name = as_text(profile->name);
	char *line = paste_line(lesson, profile, command);
	uint32_t unused = profile->declared & ~profile->used;

	printf("\n%s%s: %s%s\n", colour(stdout, BOLD),
	       profile == &lesson->command ? "Command" : kind, name, colour(stdout, PLAIN));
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
	if (unused)
		printf("  declared but never used: %s\n", tb_format_promises(unused, words));
	printf("  %s%s%s\n", colour(stdout, GREEN), line, colour(stdout, PLAIN));
	free(name);
	free(line);
}

void learn_print_text(const struct lesson *lesson, char **command)
{
	if (!lesson->complete)
		printf("\n%sINCOMPLETE: more may be needed than is shown here.%s\n",
		       colour(stdout, RED), colour(stdout, PLAIN));
	for (const struct profile *profile = &lesson->command; profile; profile = profile->next)
		print_profile(lesson, profile, command);
}

static json_t *strings_json(const struct strings *strings)
{
	json_t *array = allocated(json_array());

	for (size_t i = 0; i < strings->count; i++)
		json_array_append_new(array, as_json(strings->items[i]));
	return array;
}

static json_t *profile_json(const struct lesson *lesson, const struct profile *profile,
			    char **command)
{
	json_t *examples = allocated(json_object()), *rules = allocated(json_object());
	char word[TB_PROMISES_SIZE], *line = paste_line(lesson, profile, command);
	json_t *result;

	for (int i = 0; i < PROMISE_COUNT; i++)
		if (profile->used & (1U << i))
			json_object_set_new(examples, tb_format_promises(1U << i, word),
					    as_json(profile->examples[i]));
	for (int kind = 0; kind < RULE_KINDS; kind++)
		json_object_set_new(rules, rule_names[kind], strings_json(&profile->rules[kind]));
	result = json_pack("{so sb so so so so so so so so}", "name", as_json(profile->name),
			   "named", profile->named, "promises", promise_list(profile->promises),
			   "used", promise_list(profile->used),
			   "declared", promise_list(profile->declared),
			   "unused", promise_list(profile->declared & ~profile->used),
			   "examples", examples, "rules", rules,
			   "forbidden", strings_json(&profile->forbidden), "paste", as_json(line));
	free(line);
	return allocated(result);
}

void learn_print_json(const struct lesson *lesson, char **command)
{
	json_t *sandboxes = allocated(json_array());

	for (const struct profile *box = lesson->command.next; box; box = box->next)
		json_array_append_new(sandboxes, profile_json(lesson, box, command));
	print_json(stdout, allocated(json_pack("{so so sb}", "command",
					       profile_json(lesson, &lesson->command, command),
					       "sandboxes", sandboxes,
					       "complete", lesson->complete)));
}
