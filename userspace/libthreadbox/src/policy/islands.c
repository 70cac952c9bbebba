// SPDX-License-Identifier: MIT
/* How read rules lie among write rules. A read rule beneath a write rule is an island. */

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/pattern.h"
#include "policy/islands.h"
#include "policy/names.h"

struct tb_object {
	dev_t device;
	ino_t inode;
};

static int compare_objects(const void *left, const void *right)
{
	const struct tb_object *a = left, *b = right;

	if (a->device != b->device)
		return a->device < b->device ? -1 : 1;
	return (a->inode > b->inode) - (a->inode < b->inode);
}

int tb_list_writable(const struct tb_rules *rules, struct tb_writable *writable)
{
	struct tb_object *objects = calloc(rules->path_count + 1, sizeof(*objects));
	size_t count = 0;

	*writable = (struct tb_writable) { objects, 0 };
	if (!objects)
		return tb_fail_no_memory();
	for (size_t i = 0; i < rules->path_count; i++)
		if (rules->paths[i].kind == THREADBOX_RULE_WRITE)
			objects[count++] = (struct tb_object) {
				rules->paths[i].device, rules->paths[i].inode,
			};
	qsort(objects, count, sizeof(*objects), compare_objects);
	writable->count = count;
	return 0;
}

static bool is_writable(const struct tb_writable *writable, dev_t device, ino_t inode)
{
	const struct tb_object key = { device, inode };

	return bsearch(&key, writable->objects, writable->count, sizeof(key), compare_objects);
}

static int has_write_above(const struct tb_writable *writable, const struct tb_path_rule *rule)
{
	char path[PATH_MAX], *slash;
	struct stat status;

	if (!realpath(rule->path, path))
		return tb_is_shortage(errno) ? tb_fail_short(errno) : 0;
	while ((slash = strrchr(path, '/'))) {
		*slash = '\0';
		if (stat(*path ? path : "/", &status) < 0) {
			if (tb_is_shortage(errno))
				return tb_fail_short(errno);
		} else if (is_writable(writable, status.st_dev, status.st_ino)) {
			return 1;
		}
	}
	return 0;
}

int tb_is_island(const struct tb_writable *writable, const struct tb_path_rule *rule)
{
	if (rule->kind != THREADBOX_RULE_READ || !writable->count ||
	    is_writable(writable, rule->device, rule->inode))
		return 0;
	return has_write_above(writable, rule);
}

/* Returns 1 if a rule by name can match beneath a write rule, 0 if it cannot, and -1 on failure. */
static int meets_write(const struct tb_rules *rules, const struct tb_writable *writable,
		       const struct tb_path_rule *name)
{
	bool is_deep = strstr(name->pattern, TB_ANY_DEPTH);

	if (is_writable(writable, name->device, name->inode))
		return 1;
	for (size_t i = 0; is_deep && i < rules->path_count; i++)
		if (rules->paths[i].kind == THREADBOX_RULE_WRITE &&
		    tb_is_within(rules->paths[i].path, name->path))
			return 1;
	return writable->count ? has_write_above(writable, name) : 0;
}

int tb_find_guarding_name(const struct threadbox_policy *policy, uint32_t kind,
			  const struct tb_path_rule **found)
{
	const struct tb_path_rule *last = NULL;
	struct tb_writable writable;
	int result = 0;

	*found = NULL;
	if (!policy->names.path_count)
		return 0;
	if (tb_list_writable(&policy->rules, &writable) < 0)
		return -1;
	for (size_t i = 0; !result && i < policy->names.path_count; i++) {
		const struct tb_path_rule *name = &policy->names.paths[i];

		/* Many missing paths start in one directory, which need be looked at only once. */
		if (name->kind != kind || tb_is_idle(name) ||
		    (last && !strcmp(last->path, name->path) && !strchr(name->pattern, '*')))
			continue;
		last = name;
		result = meets_write(&policy->rules, &writable, name);
	}
	free(writable.objects);
	*found = result > 0 ? last : NULL;
	return result < 0 ? -1 : 0;
}

const struct tb_path_rule *tb_find_any_island(const struct threadbox_policy *policy)
{
	const struct tb_path_rule *island = tb_find_island(&policy->rules, "/");

	if (!island)
		tb_find_guarding_name(policy, THREADBOX_RULE_READ, &island);
	return island;
}

const struct tb_path_rule *tb_find_island(const struct tb_rules *rules, const char *path)
{
	const struct tb_path_rule *island = NULL;
	struct tb_writable writable;

	if (tb_list_writable(rules, &writable) < 0)
		return NULL;
	for (size_t i = 0; !island && i < rules->path_count; i++)
		if (tb_is_within(rules->paths[i].path, path) &&
		    tb_is_island(&writable, &rules->paths[i]) > 0)
			island = &rules->paths[i];
	free(writable.objects);
	return island;
}

int tb_policy_overruled_read(const struct threadbox_policy *policy, const char **path)
{
	struct tb_writable writable;

	if (tb_list_writable(&policy->rules, &writable) < 0)
		return -1;
	*path = NULL;
	for (size_t i = 0; !*path && i < policy->rules.path_count; i++) {
		const struct tb_path_rule *rule = &policy->rules.paths[i];

		if (rule->kind == THREADBOX_RULE_READ &&
		    is_writable(&writable, rule->device, rule->inode))
			*path = rule->path;
	}
	free(writable.objects);
	return 0;
}
