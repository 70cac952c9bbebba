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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct threadbox_policy *policy, *windows, *moved;

	setenv("HOME", "/home/user", true);
	policy = load(PLACE, data, size);
	windows = load_from_windows(data, size);
	CHECK(!policy == !windows);
	if (!policy)
		return 0;
	check_alike(policy, windows);
	moved = load(ODD_PLACE, data, size);
	CHECK(moved);
	check_alike(policy, moved);
	threadbox_policy_free(policy);
	threadbox_policy_free(windows);
	threadbox_policy_free(moved);
	return 0;
}
