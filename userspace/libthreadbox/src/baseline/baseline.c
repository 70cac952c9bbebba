// SPDX-License-Identifier: MIT
/* Keeping and extending the process's baseline. */

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "baseline/baseline.h"
#include "common/error.h"
#include "common/lock.h"
#include "common/text.h"
#include "policy/paths.h"

#define READ_AND_LIST (THREADBOX_ACCESS_READ | THREADBOX_ACCESS_LIST)

/* The rules that one owner gave to threadbox_baseline_replace(). */
struct part {
	struct part *next;
	uintptr_t owner;
	struct tb_rules rules;
};

atomic_ulong tb_baseline_revision = 1;
/* The system's rules, and those from threadbox_baseline_add(). */
static struct tb_rules lasting;
static struct part *parts;

static const struct action {
	const char *name;
	uint32_t access;
	uint32_t error;
} actions[] = {
	{ "read", READ_AND_LIST, 0 },
	{ "list", THREADBOX_ACCESS_LIST, 0 },
	{ "use", READ_AND_LIST | THREADBOX_ACCESS_WRITE, 0 },
	{ "quiet-read", READ_AND_LIST, EACCES },
	{ "quiet-write", THREADBOX_ACCESS_WRITE, EACCES },
};

static bool is_same(const struct tb_path_rule *a, const struct tb_path_rule *b)
{
	return a->kind == b->kind && a->access == b->access && a->flags == b->flags &&
	       a->when == b->when && !strcmp(a->pattern ?: "", b->pattern ?: "") &&
	       !strcmp(a->path, b->path);
}

/* A path that cannot be looked up needs no rule, but a lack of memory does not show that. */
static int pass_over_unless_short(void)
{
	return tb_is_shortage(errno) ? tb_fail_short(errno) : 0;
}

static struct tb_path_rule as_baseline_rule(struct tb_path_rule rule)
{
	rule.kind = rule.error ? THREADBOX_RULE_QUIET : THREADBOX_RULE_GRANT;
	rule.flags |= THREADBOX_PATH_OPTIONAL;
	return rule;
}

int tb_baseline_add_tree(struct tb_rules *rules, struct tb_path_rule rule)
{
	rule = as_baseline_rule(rule);
	return tb_rules_add_path(rules, &rule);
}

/* The rule goes by name, because such files are updated by renaming a new one over them. */
int tb_baseline_add_file(struct tb_rules *rules, struct tb_path_rule rule)
{
	char target[PATH_MAX];

	rule = as_baseline_rule(rule);
	rule.access &= ~THREADBOX_ACCESS_LIST;
	if (!rule.access || !*basename(rule.path))
		return 0;
	if (*rule.path == '/' && tb_add_name(rules, &rule) < 0)
		return -1;
	/* The kernel judges the file that a link leads to, so that name needs a rule too. */
	if (!realpath(rule.path, target))
		return pass_over_unless_short();
	if (!*basename(target) || !strcmp(target, rule.path))
		return 0;
	rule.path = target;
	return tb_add_name(rules, &rule);
}

/* Adds the rules of @more, but no path rule twice. On failure it adds none. */
static int add_lasting(const struct tb_rules *more)
{
	size_t before = lasting.path_count, addresses_before = lasting.address_count;
	int result = 0;

	for (size_t i = 0; result == 0 && i < more->path_count; i++) {
		size_t twin = 0;

		while (twin < lasting.path_count && !is_same(&lasting.paths[twin], &more->paths[i]))
			twin++;
		if (twin == lasting.path_count)
			result = tb_rules_add_path(&lasting, &more->paths[i]);
	}
	for (size_t i = 0; result == 0 && i < more->address_count; i++)
		result = tb_rules_add_address(&lasting, &more->addresses[i]);
	if (result < 0)
		tb_rules_truncate(&lasting, before, addresses_before);
	else if (lasting.path_count > before)
		tb_baseline_revision++;
	return result;
}

/* The environment is read once, so that sandboxed code cannot widen a later baseline by it. */
static int load_system_rules(void)
{
	struct tb_rules rules = { 0 };
	int result = 0;

	if (!lasting.path_count)
		result = tb_baseline_add_system(&rules) < 0 ? -1 : add_lasting(&rules);
	tb_rules_truncate(&rules, 0, 0);
	return result;
}

const struct tb_rules *tb_baseline_rules(void)
{
	static struct tb_rules whole;
	static unsigned long revision_of_whole;

	if (load_system_rules() < 0)
		return NULL;
	if (!parts)
		return &lasting;
	if (revision_of_whole == tb_baseline_revision)
		return &whole;
	tb_rules_truncate(&whole, 0, 0);
	if (tb_rules_add_all(&whole, &lasting) < 0)
		return NULL;
	for (const struct part *part = parts; part; part = part->next) {
		if (tb_rules_add_all(&whole, &part->rules) < 0) {
			tb_fail_within("the baseline");
			return NULL;
		}
	}
	revision_of_whole = tb_baseline_revision;
	return &whole;
}

static const struct action *find_action(const char *name)
{
	for (size_t i = 0; i < TB_COUNT(actions); i++)
		if (tb_is(name, actions[i].name))
			return &actions[i];
	return NULL;
}

static int add_entry(struct tb_rules *rules, const struct threadbox_baseline_entry *entry)
{
	const struct action *action = entry->action ? find_action(entry->action) : NULL;
	const char *pattern = entry->pattern;
	struct tb_path_rule rule = {
		.pattern = pattern,
		.flags = THREADBOX_PATH_BY_NAME,
		.source.option = "the language's runtime",
	};
	char absolute[PATH_MAX];
	struct stat status;

	if (!action || !entry->path)
		return tb_fail(EINVAL,
			       "bad baseline entry \"%.64s\": give a path, and one of read, list, "
			       "use, quiet-read and quiet-write", entry->action ?: "");
	if (pattern && (!*pattern || strchr(pattern, '/') || strlen(pattern) > NAME_MAX))
		return tb_fail(EINVAL, "bad pattern \"%.64s\": use a glob for one file name",
			       pattern);
	rule.path = *entry->path == '/' ? entry->path : realpath(entry->path, absolute);
	if (!rule.path || stat(rule.path, &status) < 0)
		return pass_over_unless_short();
	if (pattern && !S_ISDIR(status.st_mode))
		return 0;
	rule.access = action->access;
	rule.error = action->error;
	return S_ISDIR(status.st_mode) ? tb_baseline_add_tree(rules, rule) :
					 tb_baseline_add_file(rules, rule);
}

int threadbox_baseline_add(const char *action, const char *path, const char *pattern)
{
	struct tb_rules rules = { 0 };
	int result = add_entry(&rules, &(struct threadbox_baseline_entry){ action, path, pattern });

	tb_lock();
	if (result == 0 && (load_system_rules() < 0 || add_lasting(&rules) < 0))
		result = -1;
	tb_unlock();
	tb_rules_truncate(&rules, 0, 0);
	return result;
}

/* Exchanges @rules with those that @owner has. The caller holds the lock. */
static int exchange_part(uintptr_t owner, struct tb_rules *rules)
{
	struct part *part = parts;
	struct tb_rules old;

	while (part && part->owner != owner)
		part = part->next;
	if (!part) {
		part = malloc(sizeof(*part));
		if (!part)
			return tb_fail_no_memory();
		*part = (struct part) { .next = parts, .owner = owner };
		parts = part;
	}
	old = part->rules;
	part->rules = *rules;
	*rules = old;
	tb_baseline_revision++;
	return 0;
}

int threadbox_baseline_replace(uintptr_t owner, const struct threadbox_baseline_entry *entries,
			       size_t count)
{
	struct tb_rules rules = { 0 };
	int result = 0;

	for (size_t i = 0; result == 0 && i < count; i++)
		result = add_entry(&rules, &entries[i]);
	tb_lock();
	if (result == 0 && (load_system_rules() < 0 || exchange_part(owner, &rules) < 0))
		result = -1;
	tb_unlock();
	tb_rules_truncate(&rules, 0, 0);
	return result;
}
