// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - READ and HIDE rules on names
 */

/*
 * Only a policy that has such a rule pays for this second walk. It goes up from the file, notes the
 * names on the way, and compares them with the patterns of each directory that has some. It does
 * not start again after a rename: the renames that a sandbox may make leave every match as it was.
 */

#include <linux/fs.h>
#include <linux/glob.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "path_patterns.h"

/* A hook may hold a directory's lock, so a file whose matching would take longer is hidden. */
#define MATCH_BUDGET	BIT(24)
#define NOWHERE		UINT_MAX

/**
 * struct tb_pattern - a rule with THREADBOX_PATH_NAMES
 * @next: The node's next one.
 * @size: Bytes in @text.
 * @lead_size: Bytes that the plain names at the start of @text take.
 * @lead_count: How many those names are.
 * @last: Where the last name starts in @text.
 * @kind: THREADBOX_RULE_READ or HIDE.
 * @is_deep: Any number of directories may come before the last name.
 * @is_glob: The last name has a wildcard.
 * @text: The pattern, with a NUL in place of each slash.
 */
struct tb_pattern {
	struct tb_pattern *next;
	u16 size;
	u16 lead_size;
	u16 lead_count;
	u16 last;
	u8 kind;
	bool is_deep;
	bool is_glob;
	char text[];
};

/**
 * struct survey - what a walk has found; a depth counts steps up from the file, or is NOWHERE
 * @paths: The rules.
 * @names: Holds the names that have been passed, in its last @size bytes, each with a NUL.
 * @size: Beyond PATH_MAX, the names no longer fit.
 * @depth: Where the walk is.
 * @rule: The nearest READ, WRITE or HIDE rule on an object.
 * @rule_depth: Where that is. A pattern counts only if it matches a nearer name.
 * @hide_depth: The nearest name that a HIDE pattern matches.
 * @read_depth: A name that the innermost READ pattern with a match matches.
 * @read_top: That pattern's directory.
 * @scope: The innermost deep pattern that reaches the file.
 * @scope_depth: Where that pattern's plain names end.
 * @spent: Of MATCH_BUDGET.
 * @is_on_way: The file is one of the directories that a pattern spells out, or would be.
 * @gave_up: Some pattern has not been tried.
 */
struct survey {
	const struct tb_paths *paths;
	char *names;
	size_t size;
	unsigned int depth;
	const struct tb_node *rule;
	unsigned int rule_depth;
	unsigned int hide_depth;
	unsigned int read_depth;
	unsigned int read_top;
	const struct tb_pattern *scope;
	unsigned int scope_depth;
	u32 spent;
	bool is_on_way;
	bool gave_up;
};

static int parse(struct tb_pattern *pattern)
{
	char *rest = pattern->text;

	for (;;) {
		char *name = strsep(&rest, "/");

		if (!*name || strlen(name) > NAME_MAX || !strcmp(name, ".") || !strcmp(name, ".."))
			return -EINVAL;
		pattern->last = name - pattern->text;
		pattern->is_glob = strpbrk(name, "*?[");
		if (!rest)
			return 0;
		if (pattern->is_deep || (pattern->is_glob && strcmp(name, "**")))
			return -EINVAL;
		pattern->is_deep = pattern->is_glob;
		if (!pattern->is_deep) {
			pattern->lead_size = rest - pattern->text;
			pattern->lead_count++;
		}
	}
}

/* @node keeps the pattern even if it is invalid, and is freed with its policy. */
int tb_patterns_add(struct tb_node *node, const struct threadbox_path_rule *rule)
{
	char *text __free(kfree) = strndup_user(u64_to_user_ptr(rule->pattern), PATH_MAX);
	struct tb_pattern *pattern;
	size_t size;

	if (IS_ERR(text))
		return PTR_ERR(no_free_ptr(text));
	if (!S_ISDIR(node->inode->i_mode))
		return -ENOTDIR;
	size = strlen(text) + 1;
	pattern = kzalloc(struct_size(pattern, text, size), GFP_KERNEL_ACCOUNT);
	if (!pattern)
		return -ENOMEM;
	memcpy(pattern->text, text, size);
	pattern->size = size;
	pattern->kind = rule->kind;
	pattern->next = node->patterns;
	node->patterns = pattern;
	return parse(pattern);
}

void tb_patterns_free(struct tb_node *node)
{
	while (node->patterns) {
		struct tb_pattern *pattern = node->patterns;

		node->patterns = pattern->next;
		kfree(pattern);
	}
}

bool tb_patterns_equal(const struct tb_node *a, const struct tb_node *b)
{
	const struct tb_pattern *x = a->patterns, *y = b->patterns;

	for (; x && y; x = x->next, y = y->next)
		if (x->kind != y->kind || x->size != y->size || memcmp(x->text, y->text, x->size))
			return false;
	return x == y;
}

bool tb_patterns_have(const struct tb_node *node, u32 kind)
{
	for (const struct tb_pattern *pattern = node->patterns; pattern; pattern = pattern->next)
		if (pattern->kind == kind)
			return true;
	return false;
}

/* Where its matches will lie is unknown, so any WRITE rule may make islands of a READ pattern. */
static bool is_guard(const struct tb_paths *paths, const struct tb_pattern *pattern)
{
	return pattern->kind == THREADBOX_RULE_HIDE || paths->kinds & BIT(THREADBOX_RULE_WRITE);
}

/* Whether a pattern of @node can take away what an outer rule or a promise gives. */
bool tb_patterns_guard(const struct tb_paths *paths, const struct tb_node *node)
{
	return node->patterns &&
	       (is_guard(paths, node->patterns) || tb_patterns_have(node, THREADBOX_RULE_HIDE));
}

static bool last_name_matches(struct survey *survey, const struct tb_pattern *pattern,
			      const char *name)
{
	const char *wanted = pattern->text + pattern->last;

	if (!pattern->is_glob) {
		survey->spent += strlen(name);
		return !strcmp(wanted, name);
	}
	survey->spent += (pattern->size - pattern->last) * strlen(name);
	return glob_match(wanted, name);
}

/* Returns the depth of the nearest name that matches. */
static unsigned int try_pattern(struct survey *survey, const struct tb_pattern *pattern)
{
	const char *name = survey->names + PATH_MAX - survey->size;
	unsigned int depth = survey->depth - pattern->lead_count, found = NOWHERE;

	survey->spent += pattern->lead_size + 1;
	if (memcmp(pattern->text, name, min_t(size_t, survey->size, pattern->lead_size)))
		return NOWHERE;
	if (survey->size <= pattern->lead_size) {
		/* A rule that only grants can follow its directory wherever that is moved. */
		survey->is_on_way |= survey->size || is_guard(survey->paths, pattern);
		return NOWHERE;
	}
	if (pattern->is_deep && depth < survey->scope_depth) {
		survey->scope = pattern;
		survey->scope_depth = depth;
	}
	for (name += pattern->lead_size; depth--; name += strlen(name) + 1) {
		if (last_name_matches(survey, pattern, name))
			found = depth;
		if (!pattern->is_deep)
			break;
	}
	return found;
}

static void try_patterns(struct survey *survey, const struct tb_node *node, bool only_guards)
{
	for (const struct tb_pattern *pattern = node->patterns; pattern; pattern = pattern->next) {
		unsigned int depth;

		if (only_guards && !is_guard(survey->paths, pattern))
			continue;
		if (survey->size > PATH_MAX || survey->spent > MATCH_BUDGET) {
			survey->gave_up = true;
			return;
		}
		depth = try_pattern(survey, pattern);
		if (depth >= survey->rule_depth)
			continue;
		if (pattern->kind == THREADBOX_RULE_HIDE) {
			survey->hide_depth = min(survey->hide_depth, depth);
		} else if (survey->read_top >= survey->depth && depth < survey->read_depth) {
			survey->read_depth = depth;
			survey->read_top = survey->depth;
		}
	}
	cond_resched();
}

/* With @only_guards, the thread did not come through @dentry: see climb() in path_walk.c. */
static void visit(struct survey *survey, const struct dentry *dentry, bool only_guards)
{
	const struct tb_node *node = tb_paths_slot(survey->paths, READ_ONCE(dentry->d_inode));

	if (node->kind && !survey->rule && (!only_guards || node->guard)) {
		survey->rule = node;
		survey->rule_depth = survey->depth;
	}
	if (node->patterns)
		try_patterns(survey, node, only_guards);
}

/* Notes the name of @dentry, and exchanges the reference to it for one to its parent. */
static struct dentry *step_up(struct survey *survey, struct dentry *dentry)
{
	for (;;) {
		struct dentry *parent = dget_parent(dentry);
		bool is_parent;

		spin_lock(&dentry->d_lock);
		is_parent = dentry->d_parent == parent;
		if (is_parent)
			survey->size += dentry->d_name.len + 1;
		if (is_parent && survey->size <= PATH_MAX) {
			char *name = survey->names + PATH_MAX - survey->size;

			memcpy(name, dentry->d_name.name, dentry->d_name.len);
			name[dentry->d_name.len] = '\0';
		}
		spin_unlock(&dentry->d_lock);
		dput(is_parent ? dentry : parent);
		if (is_parent) {
			survey->depth++;
			return parent;
		}
	}
}

/* A bind mount of something beneath a pattern's directory never leads through that directory. */
static void visit_unmounted_parents(struct survey *survey, struct dentry *dentry)
{
	unsigned int depth = survey->depth;
	size_t size = survey->size;

	dget(dentry);
	while (!IS_ROOT(dentry)) {
		dentry = step_up(survey, dentry);
		visit(survey, dentry, true);
	}
	dput(dentry);
	survey->depth = depth;
	survey->size = size;
}

/* With @lacks_mount, the walk goes on from the nearest rule by that rule's own mount. */
static struct survey survey_of(const struct tb_paths *paths, const struct path *path,
			       bool lacks_mount)
{
	/* Without memory, a correct program would be killed. */
	char *names __free(kfree) = kmalloc(PATH_MAX, GFP_KERNEL | __GFP_NOFAIL);
	struct survey survey = {
		.paths = paths,
		.names = names,
		.rule_depth = NOWHERE,
		.hide_depth = NOWHERE,
		.read_depth = NOWHERE,
		.read_top = NOWHERE,
		.scope_depth = NOWHERE,
	};
	struct path at = *path;
	bool is_covered = false;

	path_get(&at);
	for (;;) {
		visit(&survey, at.dentry, is_covered);
		if (lacks_mount && survey.rule && survey.rule->path.dentry == at.dentry) {
			mntput(at.mnt);
			at.mnt = mntget(survey.rule->path.mnt);
			lacks_mount = false;
		}
		is_covered = at.mnt && at.dentry == at.mnt->mnt_root;
		if (is_covered)
			visit_unmounted_parents(&survey, at.dentry);
		if (is_covered ? !follow_up(&at) : IS_ROOT(at.dentry))
			break;
		if (!is_covered)
			at.dentry = step_up(&survey, at.dentry);
	}
	path_put(&at);
	survey.names = NULL;
	return survey;
}

/* A READ pattern uncovers only what is hidden from its own directory up. */
static bool read_decides(const struct survey *survey)
{
	unsigned int hidden_at = survey->hide_depth;

	if (survey->rule && survey->rule->kind == THREADBOX_RULE_HIDE)
		hidden_at = min(hidden_at, survey->rule_depth);
	return survey->read_depth != NOWHERE && hidden_at >= survey->read_top;
}

/**
 * tb_patterns_match() - let the rules on names overrule the others, where they are nearer
 * @paths: The rules.
 * @query: What is asked.
 * @match: The answer of the other rules.
 *
 * May sleep.
 *
 * Return: The answer of them all.
 */
enum tb_match tb_patterns_match(const struct tb_paths *paths, struct tb_query *query,
				enum tb_match match)
{
	struct survey survey =
		survey_of(paths, query->path, !query->path->mnt || query->mount_is_a_copy);
	bool reads = read_decides(&survey);
	unsigned int depth = reads ? survey.read_depth : survey.hide_depth;

	if (survey.gave_up && paths->guard_count)
		return TB_MATCH_HIDE;
	if (depth == NOWHERE || (match == TB_MATCH_GRANT && query->grant && query->depth <= depth))
		return match;
	if (reads && !(query->access & (TB_READ | TB_LIST | TB_WRITE)))
		return match == TB_MATCH_HIDE ? TB_MATCH_NONE : match;
	query->grant = NULL;
	if (!reads)
		return TB_MATCH_HIDE;
	return query->access == TB_WRITE ? TB_MATCH_NONE : TB_MATCH_GRANT;
}

/* Whether a symbolic link at @path would lead a pattern's names elsewhere. May sleep. */
bool tb_patterns_lead_through(const struct tb_paths *paths, const struct path *path)
{
	return paths->has_patterns && paths->guard_count && survey_of(paths, path, false).is_on_way;
}

/* Whether the names in a directory could match otherwise once it has been moved. May sleep. */
bool tb_patterns_differ(const struct tb_paths *paths, const struct path *from,
			const struct path *to)
{
	struct survey before, after;

	if (!paths->has_patterns)
		return false;
	before = survey_of(paths, from, false);
	after = survey_of(paths, to, false);
	return before.gave_up || after.gave_up || before.is_on_way || after.is_on_way ||
	       before.scope != after.scope;
}
