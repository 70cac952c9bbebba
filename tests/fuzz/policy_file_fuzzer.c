// SPDX-License-Identifier: MIT
/* Policy files: an error names the file, and neither line ends nor its place change a rule. */

#include <string.h>

#include "fake_system.h"
#include "fuzz.h"
#include "policy/policy.h"

#define PLACE "/app/a.policy"
/* After "unix:", an @ would start an abstract name. With "./" it is as long as PLACE. */
#define ODD_PLACE "@a/a.policy"

static struct threadbox_policy *load(const char *path, const void *text, size_t size)
{
	struct threadbox_policy *policy;

	fake_contents(text, size);
	forget_error();
	policy = threadbox_policy_load(path);
	if (!policy) {
		check_error();
		CHECK(!strncmp(threadbox_error(), path, strlen(path)));
	}
	return policy;
}

static void check_alike(const struct threadbox_policy *a, const struct threadbox_policy *b)
{
	CHECK(a->promises == b->promises && same_text(a->name, b->name));
	CHECK(a->deny == b->deny && a->complain == b->complain);
	CHECK(a->inherit == b->inherit && a->baseline == b->baseline);
	CHECK(a->check_peers == b->check_peers && a->add_name_servers == b->add_name_servers);
	CHECK(a->rules.path_count == b->rules.path_count);
	CHECK(a->rules.address_count == b->rules.address_count);
	for (size_t i = 0; i < a->rules.path_count; i++) {
		const struct tb_path_rule *left = &a->rules.paths[i], *right = &b->rules.paths[i];

		CHECK(left->kind == right->kind && left->access == right->access);
		CHECK(left->source.line == right->source.line);
		CHECK(!same_text(a->file, b->file) || same_text(left->path, right->path));
		CHECK(same_text(left->pattern, right->pattern));
	}
	for (size_t i = 0; i < a->rules.address_count; i++)
		CHECK(!memcmp(&a->rules.addresses[i].match, &b->rules.addresses[i].match,
			      sizeof(struct threadbox_address_rule)));
}

/* As Notepad saves it. */
static struct threadbox_policy *load_from_windows(const uint8_t *data, size_t size)
{
	static const char bom[] = "\xef\xbb\xbf";
	char *text = malloc(sizeof(bom) + 2 * size), *end = text;
	struct threadbox_policy *policy;

	CHECK(text);
	if (size < strlen(bom) || memcmp(data, bom, strlen(bom)))
		end = stpcpy(end, bom);
	for (size_t i = 0; i < size; i++) {
		if (data[i] == '\n' && (!i || data[i - 1] != '\r'))
			*end++ = '\r';
		*end++ = data[i];
	}
	policy = load(PLACE, text, end - text);
	free(text);
	return policy;
}

static void ignore(const char *format, ...)
{
	(void)format;
}

/* Widening by a promise must leave a file that loads, has that promise, and has the new section. */
static void check_widening(const uint8_t *data, size_t size)
{
	struct threadbox_policy *more = threadbox_policy_new("id", NULL), *loaded;
	const struct tb_addition additions[] = { { NULL, more }, { "new ${section}", more } };
	const struct tb_widening widening = { PLACE, NULL, additions, 2, ignore };
	char *text;

	fake_contents(data, size);
	text = tb_policy_file_widened(&widening);
	if (text) {
		fake_contents(text, strlen(text));
		loaded = threadbox_policy_load_section(PLACE, additions[1].section);
		CHECK(loaded ? loaded->promises & THREADBOX_PROMISE_ID : size > 4000);
		threadbox_policy_free(loaded);
	}
	free(text);
	threadbox_policy_free(more);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct threadbox_policy *policy, *windows, *moved;

	setenv("HOME", "/home/user", true);
	policy = load(PLACE, data, size);
	windows = load_from_windows(data, size);
	CHECK(!policy == !windows);
	threadbox_sections_free(threadbox_sections_load(PLACE));
	if (!policy)
		return 0;
	check_alike(policy, windows);
	check_widening(data, size);
	moved = load(ODD_PLACE, data, size);
	CHECK(moved);
	check_alike(policy, moved);
	threadbox_policy_free(policy);
	threadbox_policy_free(windows);
	threadbox_policy_free(moved);
	return 0;
}
