// SPDX-License-Identifier: MIT
/* Promise strings and names: the library and the module agree, and a refusal changes nothing. */

#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "module.h"
#include "policy/policy.h"

#define UNTOUCHED 0xa5a5a5a5

static void check_promises(const char *text)
{
	uint32_t promises = UNTOUCHED, again;
	char words[TB_PROMISES_SIZE], *copy = strdup(text);
	bool module_accepts = kernel_parse_promises(copy, &again) == 0;

	free(copy);
	forget_error();
	if (tb_parse_promises(text, &promises) < 0) {
		check_whole_error();
		CHECK(promises == UNTOUCHED);
		CHECK(!module_accepts);
		return;
	}
	CHECK(module_accepts && again == promises);
	CHECK(!(promises & ~THREADBOX_PROMISE_ALL));
	tb_format_promises(promises, words);
	CHECK(tb_parse_promises(words, &again) == 0 && again == promises);
}

static void check_name(const char *name)
{
	struct threadbox_policy *policy = threadbox_policy_new("", "before");
	bool valid = strlen(name) < THREADBOX_NAME_SIZE && !has_control(name);

	forget_error();
	CHECK((threadbox_policy_set(policy, "name", name) == 0) == valid);
	if (!valid)
		check_whole_error();
	CHECK(same_text(threadbox_policy_name(policy), valid ? name : "before"));
	threadbox_policy_free(policy);
}

/* PATH:PROMISES, of which the path may hold colons and promises too. */
static void check_after_read(const char *text)
{
	struct threadbox_policy *policy = threadbox_policy_new("", NULL);
	uint32_t promises;

	forget_error();
	if (tb_policy_after_read(policy, text) < 0) {
		check_error();
		CHECK(!policy->rules.path_count);
	} else {
		const struct tb_path_rule *rule = policy->rules.paths;
		size_t length = strlen(rule->path);

		CHECK(policy->rules.path_count == 1 && !policy->promises);
		CHECK(!strncmp(text, rule->path, length) && text[length] == ':');
		CHECK(tb_parse_promises(text + length + 1, &promises) == 0);
		CHECK(promises && promises == rule->when);
	}
	threadbox_policy_free(policy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = take_text(&(struct input){ data, size });

	check_promises(text);
	check_name(text);
	check_after_read(text);
	free(text);
	return 0;
}
