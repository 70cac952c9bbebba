// SPDX-License-Identifier: MIT
/*
 * What tbctl learn writes, the library reads back: no name, path or address adds an option.
 * The input is a name, two paths and an abstract socket's name, separated by NULs.
 */

#include <string.h>

#include "fake_system.h"
#include "fuzz.h"
#include "policy/policy.h"

/* For policy_text() and print_policy(): the public function replaces a file on disk. */
#include <tbctl/learn/policy_file.c>

/* With every byte escaped, a longer value would not fit on a line. */
#define LONGEST_PATH 2000

static char *take_after(const char *start, int longest, struct input *input)
{
	char *rest = take_text(input), *text = formatted("%s%.*s", start, longest, rest);

	free(rest);
	return text;
}

static struct threadbox_policy *write_and_load(const struct profile *profile, bool *whole)
{
	const struct findings findings = { .command = *profile };
	char *text = policy_text(&findings, NULL, "learned.policy", whole);

	fake_contents("", 0);
	CHECK(print_policy(fdopen(fake_open(), "w"), text));
	free(text);
	return threadbox_policy_load("learned.policy");
}

static void check_policy(const struct threadbox_policy *policy, const struct profile *profile)
{
	const struct tb_rules *rules = &policy->rules;
	bool is_name = strlen(profile->name) < THREADBOX_NAME_SIZE && !has_control(profile->name);

	CHECK(policy->promises == profile->promises);
	CHECK(!policy->deny && !policy->complain && !policy->inherit && policy->baseline);
	CHECK(same_text(policy->name, is_name ? profile->name : ""));
	CHECK(rules->path_count == 2 && rules->address_count == 1);
	CHECK(rules->paths[0].kind == THREADBOX_RULE_READ);
	CHECK(same_text(rules->paths[0].path, profile->rules[RULE_READ].items[0]));
	CHECK(rules->paths[1].kind == THREADBOX_RULE_WRITE);
	CHECK(same_text(rules->paths[1].path, profile->rules[RULE_WRITE].items[0]));
	CHECK(same_text(rules->addresses[0].source.value, profile->rules[RULE_BIND].items[0]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	char *name = take_text(&input);
	char *readable = take_after("/", LONGEST_PATH, &input);
	char *writable = take_after("/", LONGEST_PATH, &input);
	char *address = take_after("unix:@a", 106, &input);
	const struct profile profile = {
		.name = name,
		.named = true,
		.promises = THREADBOX_PROMISE_THREADING,
		.rules[RULE_READ] = { &readable, 1 },
		.rules[RULE_WRITE] = { &writable, 1 },
		.rules[RULE_BIND] = { &address, 1 },
	};
	bool whole = true;
	struct threadbox_policy *policy = write_and_load(&profile, &whole);
	struct stat status;

	CHECK(policy);
	CHECK(!whole == (stat(readable, &status) || stat(writable, &status)));
	if (whole)
		check_policy(policy, &profile);
	threadbox_policy_free(policy);
	free(name);
	free(readable);
	free(writable);
	free(address);
	return 0;
}
