// SPDX-License-Identifier: MIT
/* Lists of rules. */

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "policy/rules.h"

/* A list doubles whenever its length is a power of two, so it needs no capacity. */
static void *make_room(void *list, size_t count, size_t size, const char *kind)
{
	if (count >= THREADBOX_RULES_MAX) {
		tb_fail(EINVAL, "a policy holds at most %d %s rules: use fewer, wider ones",
			THREADBOX_RULES_MAX, kind);
		return NULL;
	}
	if (count & (count - 1))
		return list;
	list = reallocarray(list, count ? 2 * count : 1, size);
	if (!list)
		tb_fail_no_memory();
	return list;
}

static const char *copy(const char *text, bool *failed)
{
	const char *result = text ? strdup(text) : NULL;

	*failed |= text && !result;
	return result;
}

int tb_rules_add_path(struct tb_rules *rules, const struct tb_path_rule *rule)
{
	struct tb_path_rule *list, *added;
	bool failed = false;

	list = make_room(rules->paths, rules->path_count, sizeof(*list), "path");
	if (!list)
		return -1;
	rules->paths = list;
	added = &list[rules->path_count++];
	*added = *rule;
	added->path = copy(rule->path, &failed);
	added->pattern = copy(rule->pattern, &failed);
	added->source.value = copy(rule->source.value, &failed);
	if (!failed)
		return 0;
	tb_rules_truncate(rules, rules->path_count - 1, rules->address_count);
	return tb_fail_no_memory();
}

int tb_rules_add_address(struct tb_rules *rules, const struct tb_address_rule *rule)
{
	struct tb_address_rule *list, *added;
	bool failed = false;

	list = make_room(rules->addresses, rules->address_count, sizeof(*list), "address");
	if (!list)
		return -1;
	rules->addresses = list;
	added = &list[rules->address_count];
	*added = *rule;
	added->source.value = copy(rule->source.value, &failed);
	if (failed)
		return tb_fail_no_memory();
	rules->address_count++;
	return 0;
}

int tb_rules_add_all(struct tb_rules *rules, const struct tb_rules *more)
{
	for (size_t i = 0; i < more->path_count; i++)
		if (tb_rules_add_path(rules, &more->paths[i]) < 0)
			return -1;
	for (size_t i = 0; i < more->address_count; i++)
		if (tb_rules_add_address(rules, &more->addresses[i]) < 0)
			return -1;
	return 0;
}

void tb_rules_remove_path(struct tb_rules *rules, size_t index)
{
	struct tb_path_rule *paths = rules->paths, removed = paths[index];
	size_t last = rules->path_count - 1;

	memmove(&paths[index], &paths[index + 1], (last - index) * sizeof(*paths));
	paths[last] = removed;
	tb_rules_truncate(rules, last, rules->address_count);
}

void tb_rules_truncate(struct tb_rules *rules, size_t path_count, size_t address_count)
{
	while (rules->path_count > path_count) {
		const struct tb_path_rule *rule = &rules->paths[--rules->path_count];

		free((void *)rule->path);
		free((void *)rule->pattern);
		free((void *)rule->source.value);
	}
	while (rules->address_count > address_count)
		free((void *)rules->addresses[--rules->address_count].source.value);
	if (!path_count && !address_count) {
		free(rules->paths);
		free(rules->addresses);
		*rules = (struct tb_rules) { 0 };
	}
}
