// SPDX-License-Identifier: MIT
/* Keeping, extending and compiling the process's baseline. */

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <threadbox.h>
#include <unistd.h>

#include "baseline.h"
#include "error.h"
#include "lock.h"
#include "paths.h"
#include "text.h"

#define READ_AND_LIST (THREADBOX_ACCESS_READ | THREADBOX_ACCESS_LIST)

struct tb_handle tb_baseline_handle;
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
	const char *one = a->pattern ?: "", *other = b->pattern ?: "";

	/* Each rule meets every other, and the first test parts most pairs. */
	return *one == *other && a->kind == b->kind && a->access == b->access &&
	       a->flags == b->flags && a->when == b->when && !strcmp(one, other) &&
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

/* realpath() asks about each directory on the way, which most links do not need. */
static bool is_final(const char *target)
{
	char byte;

	return *target == '/' && *basename(target) && readlink(target, &byte, 1) < 0 &&
	       errno == EINVAL;
}

/* By name, because such files are updated by renaming a new one over them. */
int tb_baseline_add_file(struct tb_rules *rules, struct tb_path_rule rule)
{
	char target[PATH_MAX];
	ssize_t length = 0;

	rule.access &= ~THREADBOX_ACCESS_LIST;
	if (!rule.access || !*basename(rule.path))
		return 0;
	if (*rule.path == '/') {
		if (add_once(rules, rule, tb_add_name) < 0)
			return -1;
		length = readlink(rule.path, target, sizeof(target) - 1);
		if (length < 0)
			return 0;
	}
	target[length] = '\0';
	if (!is_final(target) && (!realpath(rule.path, target) || !*basename(target)))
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

int tb_baseline_compile(void)
{
	struct threadbox_policy_attr attr = { .name = "baseline" };

	if (tb_handle_is_open(&tb_baseline_handle))
		return 0;
	if (!tb_baseline_rules())
		return -1;
	if (tb_handle_compile(&tb_baseline_handle, &attr, &baseline) == 0)
		return 0;
	if (attr.failed_rule < 0)
		return -1;
	return tb_fail_within("the baseline's rule on %s", baseline.paths[attr.failed_rule].path);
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
		tb_handle_close(&tb_baseline_handle);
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

void threadbox_collecting(bool collecting)
{
	int error = errno;

	/* It fails only where there is no module, and then nothing needs to be quiet. */
	prctl(PR_THREADBOX, (unsigned long)THREADBOX_SET_COLLECTING, (unsigned long)collecting,
	      0UL, 0UL);
	errno = error;
}
