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

atomic_ulong tb_baseline_revision = 1;
static struct tb_rules baseline;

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

static int add_once(struct tb_rules *rules, struct tb_path_rule rule,
		    int (*add)(struct tb_rules *rules, const struct tb_path_rule *rule))
{
	size_t count = rules->path_count;

	rule.kind = rule.error ? THREADBOX_RULE_QUIET : THREADBOX_RULE_GRANT;
	rule.flags |= THREADBOX_PATH_OPTIONAL;
	if (add(rules, &rule) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		if (is_same(&rules->paths[i], &rules->paths[count])) {
			tb_rules_truncate(rules, count, rules->address_count);
			break;
		}
	}
	return 0;
}

int tb_baseline_add_tree(struct tb_rules *rules, struct tb_path_rule rule)
{
	return add_once(rules, rule, tb_rules_add_path);
}

/* The rule goes by name, because such files are updated by renaming a new one over them. */
int tb_baseline_add_file(struct tb_rules *rules, struct tb_path_rule rule)
{
	char target[PATH_MAX];

	rule.access &= ~THREADBOX_ACCESS_LIST;
	if (!rule.access || !*basename(rule.path))
		return 0;
	if (*rule.path == '/' && add_once(rules, rule, tb_add_name) < 0)
		return -1;
	/* The kernel judges the file that a link leads to, so that name needs a rule too. */
	if (!realpath(rule.path, target) || !*basename(target))
		return 0;
	rule.path = target;
	return add_once(rules, rule, tb_add_name);
}

/* The environment is read once, so that sandboxed code cannot widen a later baseline by it. */
const struct tb_rules *tb_baseline_rules(void)
{
	if (!baseline.path_count && tb_baseline_add_system(&baseline) < 0) {
		tb_rules_truncate(&baseline, 0, 0);
		return NULL;
	}
	return &baseline;
}

static int extend(const struct tb_path_rule *rule, bool directory)
{
	size_t count;
	int result;

	if (!tb_baseline_rules())
		return -1;
	count = baseline.path_count;
	result = directory ? tb_baseline_add_tree(&baseline, *rule) :
			     tb_baseline_add_file(&baseline, *rule);
	if (result < 0)
		tb_rules_truncate(&baseline, count, baseline.address_count);
	else if (baseline.path_count > count)
		tb_baseline_revision++;
	return result;
}

static const struct action *find_action(const char *name)
{
	for (size_t i = 0; i < TB_COUNT(actions); i++)
		if (tb_is(name, actions[i].name))
			return &actions[i];
	return NULL;
}

int threadbox_baseline_add(const char *action, const char *path, const char *pattern)
{
	struct tb_path_rule rule = {
		.pattern = pattern, .source.option = "the language's runtime",
	};
	const struct action *found = action ? find_action(action) : NULL;
	char absolute[PATH_MAX];
	struct stat status;
	int result;

	if (!found || !path)
		return tb_fail(EINVAL,
			       "bad baseline entry \"%.64s\": give a path, and one of read, list, "
			       "use, quiet-read and quiet-write", action ? action : "");
	if (pattern && (!*pattern || strchr(pattern, '/') || strlen(pattern) > NAME_MAX))
		return tb_fail(EINVAL, "bad pattern \"%.64s\": use a glob for one file name",
			       pattern);
	rule.path = *path == '/' ? path : realpath(path, absolute);
	if (!rule.path || stat(rule.path, &status) < 0 || (pattern && !S_ISDIR(status.st_mode)))
		return 0;
	rule.access = found->access;
	rule.error = found->error;
	tb_lock();
	result = extend(&rule, S_ISDIR(status.st_mode));
	tb_unlock();
	return result;
}
