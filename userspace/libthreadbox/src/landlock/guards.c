// SPDX-License-Identifier: MIT
/* A policy's guards, which are its hide rules and islands, and the directories above them. */

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ask/matches.h"
#include "common/arrays.h"
#include "common/error.h"
#include "landlock/abi.h"
#include "landlock/aliases.h"
#include "landlock/guards.h"
#include "landlock/landlock.h"
#include "policy/islands.h"
#include "policy/paths.h"

static int add_mark(struct tb_guards *guards, const struct stat *status, uint64_t here,
		    uint64_t beneath)
{
	struct tb_mark *marks = tb_with_room(guards->marks, guards->mark_count, sizeof(*marks));

	if (!marks)
		return tb_fail_no_memory();
	guards->marks = marks;
	marks[guards->mark_count++] =
		(struct tb_mark) { status->st_dev, status->st_ino, here, beneath };
	return 0;
}

/* Returns 1 if @start leads to the rule's file, 0 if it does not, and -1 on failure. */
static int add_marks(struct tb_guards *guards, const struct tb_path_rule *rule, const char *start)
{
	uint64_t taken = rule->kind == THREADBOX_RULE_HIDE ? UINT64_MAX : WRITING;
	char path[PATH_MAX], *slash;
	struct stat status;

	/* Another mount may cover an alias, or this user may have no way to it. */
	if (stat(start, &status) < 0)
		return tb_is_shortage(errno) ? tb_fail_short(errno) : 0;
	if (status.st_dev != rule->device || status.st_ino != rule->inode)
		return 0;
	if (add_mark(guards, &status, taken, 0) < 0)
		return -1;
	/* A listing shows no more of a hidden file than stat() does. */
	if (!S_ISDIR(status.st_mode))
		taken &= ~FS(READ_DIR);
	snprintf(path, sizeof(path), "%s", start);
	while (strcmp(path, "/") && (slash = strrchr(path, '/'))) {
		slash[slash == path] = '\0';
		if (stat(path, &status) < 0)
			return tb_fail(errno, "cannot examine %.400s: %s: make a new policy", path,
				       tb_describe(errno));
		if (add_mark(guards, &status, 0, taken) < 0)
			return -1;
	}
	return 1;
}

static int add_place(struct tb_guards *guards, const struct tb_path_rule *rule, const char *path)
{
	int found = add_marks(guards, rule, path);
	struct tb_guard *list;

	if (found <= 0)
		return found;
	list = tb_with_room(guards->list, guards->count, sizeof(*list));
	if (!list)
		return tb_fail_no_memory();
	guards->list = list;
	list[guards->count] = (struct tb_guard) { strdup(path), rule };
	if (!list[guards->count].path)
		return tb_fail_no_memory();
	guards->count++;
	guards->hides |= rule->kind == THREADBOX_RULE_HIDE;
	return 0;
}

static int add_guard(struct tb_guards *guards, const struct tb_path_rule *rule,
		     struct tb_mounts *mounts)
{
	char path[PATH_MAX], alias[PATH_MAX];
	size_t next = 0, before = guards->count;

	if (tb_check_object(rule) < 0 || (!mounts->count && tb_read_mounts(mounts) < 0))
		return -1;
	/* A directory on the way may have been moved, with a link left in its place. */
	if (!realpath(rule->path, path))
		return tb_fail(errno, "cannot resolve the path: %s", tb_describe(errno));
	if (add_place(guards, rule, path) < 0)
		return -1;
	if (guards->count == before)
		return tb_fail(EINVAL, "%.400s is being replaced: make a new policy", path);
	while (tb_next_alias(mounts, path, &next, alias))
		if (add_place(guards, rule, alias) < 0)
			return -1;
	return 0;
}

static int compare_marks(const void *left, const void *right)
{
	const struct tb_mark *a = left, *b = right;

	if (a->device != b->device)
		return a->device < b->device ? -1 : 1;
	return (a->inode > b->inode) - (a->inode < b->inode);
}

/* Sorts the marks, and leaves one for each file. */
static void merge_marks(struct tb_guards *guards)
{
	struct tb_mark *marks = guards->marks;
	size_t count = 0;

	qsort(marks, guards->mark_count, sizeof(*marks), compare_marks);
	for (size_t i = 0; i < guards->mark_count; i++) {
		if (!count || compare_marks(&marks[count - 1], &marks[i]))
			marks[count++] = marks[i];
		marks[count - 1].here |= marks[i].here;
		marks[count - 1].beneath |= marks[i].beneath;
	}
	guards->mark_count = count;
	for (size_t i = 0; i < count; i++) {
		guards->digest = tb_mix(tb_mix(guards->digest, marks[i].device), marks[i].inode);
		guards->digest = tb_mix(tb_mix(guards->digest, marks[i].here), marks[i].beneath);
	}
}

static int add_guards(const struct threadbox_policy *policy, struct tb_guards *guards)
{
	const struct tb_rules *rules = &policy->rules, *matches = &guards->matches;
	struct tb_mounts mounts = { 0 };
	struct tb_writable writable;
	int result = 0;

	if (tb_list_writable(rules, &writable) < 0)
		return -1;
	for (size_t i = 0; !result && i < rules->path_count + matches->path_count; i++) {
		const struct tb_path_rule *rule =
			i < rules->path_count ? &rules->paths[i] :
						&matches->paths[i - rules->path_count];
		bool hides = rule->kind == THREADBOX_RULE_HIDE;
		int is_guard = hides ? 1 : tb_is_island(&writable, rule);

		if (is_guard < 0 || (is_guard && add_guard(guards, rule, &mounts) < 0))
			result = tb_fail_at(policy->file, &rule->source);
	}
	free(writable.objects);
	tb_mounts_clear(&mounts);
	return result;
}

int tb_find_guards(const struct threadbox_policy *policy, struct tb_guards *guards)
{
	*guards = (struct tb_guards) { 0 };
	if (tb_find_matches(policy, policy->has_covers, &guards->matches) < 0 ||
	    (!policy->has_covers && add_guards(policy, guards) < 0)) {
		tb_guards_clear(guards);
		return -1;
	}
	if (guards->mark_count)
		merge_marks(guards);
	for (size_t i = 0; i < guards->matches.path_count; i++)
		guards->digest = tb_mix(guards->digest, guards->matches.paths[i].inode);
	return 0;
}

void tb_guards_clear(struct tb_guards *guards)
{
	while (guards->count)
		free(guards->list[--guards->count].path);
	free(guards->list);
	free(guards->marks);
	tb_rules_truncate(&guards->matches, 0, 0);
	*guards = (struct tb_guards) { 0 };
}

struct tb_mark tb_mark_of(const struct tb_guards *guards, dev_t device, ino_t inode)
{
	const struct tb_mark none = { .device = device, .inode = inode }, *mark = NULL;

	if (guards->mark_count)
		mark = bsearch(&none, guards->marks, guards->mark_count, sizeof(none),
			       compare_marks);
	return mark ? *mark : none;
}

bool tb_is_hidden(const struct tb_guards *guards, const char *path)
{
	for (size_t i = 0; i < guards->count; i++)
		if (guards->list[i].rule->kind == THREADBOX_RULE_HIDE &&
		    tb_is_within(path, guards->list[i].path))
			return true;
	return false;
}

static bool has_hide_rule_on(const struct tb_rules *rules, const struct tb_path_rule *other)
{
	for (size_t i = 0; i < rules->path_count; i++)
		if (rules->paths[i].kind == THREADBOX_RULE_HIDE &&
		    rules->paths[i].inode == other->inode &&
		    rules->paths[i].device == other->device)
			return true;
	return false;
}

int tb_landlock_check(const struct threadbox_policy *policy)
{
	const struct tb_rules *rules = &policy->rules;
	bool hides = tb_policy_hides(policy);

	for (size_t i = 0; hides && i < rules->path_count; i++) {
		const struct tb_path_rule *rule = &rules->paths[i];

		if (rule->kind != THREADBOX_RULE_HIDE && has_hide_rule_on(rules, rule)) {
			tb_fail(EINVAL, "hide and another rule both name %.400s: drop one",
				rule->path);
			return tb_fail_at(policy->file, &rule->source);
		}
	}
	return 0;
}
