// SPDX-License-Identifier: MIT
/* Rules on paths that need not exist. Nothing here opens a file, so it works in any sandbox. */

#include <errno.h>
#include <paths.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/pattern.h"
#include "common/text.h"
#include "policy/names.h"
#include "policy/paths.h"

#define LINKS_MAX 40
#define WARNINGS_SIZE 8192

struct split {
	char directory[PATH_MAX], pattern[PATH_MAX];
	struct stat status;
};

static bool means_missing(int error)
{
	return error == ENOENT || error == ENOTDIR;
}

/* Appends the names in @path to @to, without the empty ones and ".". */
static bool append_names(char to[PATH_MAX], const char *path)
{
	size_t used = strlen(to), length;

	for (; *path; path += length + !!path[length]) {
		length = strcspn(path, "/");
		if (!length || (length == 1 && *path == '.'))
			continue;
		if (used + 1 + length >= PATH_MAX)
			return false;
		to[used++] = '/';
		tb_copy(to + used, path, length);
		used += length;
	}
	return true;
}

/*
 * Returns the slash in @path that follows its last directory that exists. Whoever can make a
 * directory called "**" must not change what a pattern means, so that name is never looked up.
 */
static char *find_last_directory(char *path, struct stat *status)
{
	const char *end = strchr(path, '\0');
	char *slash;

	for (; (slash = memrchr(path, '/', end - path)); end = slash) {
		int result;

		if (slash - path >= 3 && !strncmp(slash - 3, "/**", 3))
			continue;
		*slash = '\0';
		result = stat(*path ? path : "/", status);
		*slash = '/';
		if (result == 0 && S_ISDIR(status->st_mode))
			return slash;
		if (result < 0 && !means_missing(errno))
			break;
	}
	return NULL;
}

/* A link that leads nowhere yet stands for its target, as it would if that existed. */
static int split_path(const char *text, struct split *split)
{
	char path[PATH_MAX] = ".", target[PATH_MAX];

	path[*text != '/'] = '\0';
	if (!append_names(path, text))
		return tb_fail_to_reach(text, ENAMETOOLONG);
	for (int links = 0; links <= LINKS_MAX; links++) {
		char *slash = find_last_directory(path, &split->status), *end;
		ssize_t length;

		if (!slash)
			return tb_fail_to_reach(text, errno);
		strcpy(split->pattern, slash + 1);
		end = strchrnul(slash + 1, '/');
		*end = '\0';
		length = strpbrk(slash, TB_WILDCARDS) ? -1 : readlink(path, target, PATH_MAX - 1);
		*slash = '\0';
		if (length < 0)
			return realpath(*path ? path : "/", split->directory) ?
				       0 : tb_fail_to_reach(text, errno);
		target[length] = '\0';
		if (*target == '/')
			*path = '\0';
		if (!append_names(path, target) ||
		    !append_names(path, split->pattern + (end - slash - 1)))
			return tb_fail_to_reach(text, ENAMETOOLONG);
	}
	return tb_fail_to_reach(text, ELOOP);
}

char *tb_spell_name_rule(const struct tb_path_rule *rule, char text[TB_NAME_RULE_SIZE])
{
	snprintf(text, TB_NAME_RULE_SIZE, "%s/%s", rule->path[1] ? rule->path : "", rule->pattern);
	return text;
}

/* A warning is only advice, so one that finds no room is dropped. */
static void warn(struct threadbox_policy *policy, const struct tb_source *source, const char *text)
{
	const char *earlier = policy->warnings ?: "";
	char *all;

	if (strlen(earlier) > WARNINGS_SIZE ||
	    asprintf(&all, "%s%s \"%.400s\": %s\n", earlier, source->option, source->value,
		     text) < 0)
		return;
	free(policy->warnings);
	policy->warnings = all;
}

const char *threadbox_policy_warnings(const struct threadbox_policy *policy)
{
	return policy && policy->warnings ? policy->warnings : "";
}

static bool is_beneath_write(const struct tb_rules *rules, const char *path)
{
	for (size_t i = 0; i < rules->path_count; i++)
		if (rules->paths[i].kind == THREADBOX_RULE_WRITE &&
		    tb_is_within(path, rules->paths[i].path))
			return true;
	return false;
}

static int add_split(struct tb_rules *names, struct tb_path_rule rule, const struct split *split)
{
	if (tb_check_pattern(split->pattern) < 0)
		return -1;
	rule.path = split->directory;
	rule.pattern = split->pattern;
	rule.device = split->status.st_dev;
	rule.inode = split->status.st_ino;
	return tb_rules_add_path(names, &rule);
}

/* @error says why the rule's path does not exist. */
static int add_name_rule(struct threadbox_policy *policy, struct tb_path_rule rule, int error)
{
	struct split split;
	bool is_plain, only_grants;

	if (split_path(rule.path, &split) < 0)
		return -1;
	is_plain = !strpbrk(split.pattern, TB_WILDCARDS);
	only_grants = rule.kind == THREADBOX_RULE_READ &&
		      !is_beneath_write(&policy->rules, split.directory);
	if (is_plain && only_grants) {
		if (policy->ignore_missing)
			rule.flags |= THREADBOX_PATH_OPTIONAL;
		else if (!(policy->promises & THREADBOX_PROMISE_WPATH))
			return tb_fail_to_reach(rule.path, error);
	}
	if (add_split(&policy->names, rule, &split) < 0)
		return -1;
	if (!is_plain || policy->ignore_missing)
		return 0;
	if (only_grants)
		warn(policy, &rule.source, "the path does not exist, and wpath lets it be made: to "
		     "stop that, use write rules in place of the promise");
	else if (rule.kind == THREADBOX_RULE_HIDE)
		warn(policy, &rule.source, "the path does not exist: correct it or, if that is "
		     "expected, set ignore_missing (--ignore-missing in tbctl)");
	return 0;
}

/*
 * A policy without an execute rule lets every program run. So while all its programs are missing,
 * it has a rule on a file that cannot be run.
 */
static int add_missing_program(struct threadbox_policy *policy, struct tb_path_rule rule)
{
	rule.path = _PATH_DEVNULL;
	return tb_policy_has_execute_rule(policy) ? 0 : tb_add_object(&policy->rules, &rule);
}

static void drop_missing_program(struct tb_rules *rules)
{
	for (size_t i = 0; i + 1 < rules->path_count; i++) {
		if (!(rules->paths[i].access & THREADBOX_ACCESS_EXECUTE))
			continue;
		if (!strcmp(rules->paths[i].path, _PATH_DEVNULL))
			tb_rules_remove_path(rules, i);
		return;
	}
}

static int add_object_rule(struct threadbox_policy *policy, const struct tb_path_rule *rule)
{
	const char *path;

	if (tb_add_object(&policy->rules, rule) < 0)
		return -1;
	path = policy->rules.paths[policy->rules.path_count - 1].path;
	if (rule->kind == THREADBOX_RULE_WRITE) {
		for (size_t i = 0; i < policy->names.path_count; i++)
			if (tb_is_within(policy->names.paths[i].path, path))
				policy->names.paths[i].flags &= ~THREADBOX_PATH_OPTIONAL;
	} else if (rule->access & THREADBOX_ACCESS_EXECUTE) {
		drop_missing_program(&policy->rules);
	} else if (strchr(rule->path, '*')) {
		/* Someone may have planted that file to disarm the pattern. */
		warn(policy, &rule->source, "a file has that very path, so the rule covers it "
		     "alone: remove the file if you meant a pattern");
	}
	return 0;
}

/* A rule on "~/.ssh" beneath the working directory would protect nothing. */
static bool means_home(const char *path)
{
	return *path == '~' && strcspn(path, TB_WILDCARDS) >= strcspn(path, "/") &&
	       (!path[1] || strchr(path, '/'));
}

int tb_add_path_rule(struct threadbox_policy *policy, const struct tb_path_rule *rule)
{
	bool takes_names = rule->kind == THREADBOX_RULE_READ || rule->kind == THREADBOX_RULE_HIDE;
	struct stat status;

	if (stat(rule->path, &status) == 0 || !means_missing(errno) || !*rule->path ||
	    means_home(rule->path))
		return add_object_rule(policy, rule);
	if (takes_names)
		return add_name_rule(policy, *rule, errno);
	if (!policy->ignore_missing || strchr(rule->path, '*'))
		return add_object_rule(policy, rule);
	return rule->kind == THREADBOX_RULE_WRITE ? 0 : add_missing_program(policy, *rule);
}

int tb_refresh_names(struct threadbox_policy *policy)
{
	struct tb_rules names = { 0 };

	for (size_t i = 0; i < policy->names.path_count; i++) {
		const struct tb_path_rule *rule = &policy->names.paths[i];
		char text[TB_NAME_RULE_SIZE];
		struct split split;

		if (split_path(tb_spell_name_rule(rule, text), &split) < 0 ||
		    add_split(&names, *rule, &split) < 0) {
			tb_rules_truncate(&names, 0, 0);
			return tb_fail_at(policy->file, &rule->source);
		}
	}
	tb_rules_truncate(&policy->names, 0, 0);
	policy->names = names;
	return 0;
}
