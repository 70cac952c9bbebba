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
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "globs.h"
#include "path_patterns.h"

#define NOWHERE		UINT_MAX

/**
 * struct pattern - a rule with THREADBOX_PATH_NAMES
 * @next: The node's next one.
 * @last: Its last name.
 * @size: Bytes in @text.
 * @lead_size: Bytes that the plain names at the start of @text take.
 * @kind: THREADBOX_RULE_READ or HIDE.
 * @is_deep: Any number of directories may come before the last name.
 * @text: The pattern, with a NUL in place of each slash.
 */
struct pattern {
	struct pattern *next;
	struct tb_glob last;
	u16 size;
	u16 lead_size;
	u8 kind;
	bool is_deep;
	char text[];
};

/**
 * struct lead - the patterns of one kind that start with the same plain names
 * @shallow: The last names that have to follow those names directly.
 * @deep: The last names that may lie any number of directories beneath them.
 */
struct lead {
	struct tb_trie shallow;
	struct tb_trie deep;
};

/**
 * struct tb_patterns - all the patterns of one node
 * @list: Newest first.
 * @hiding: The leads of the HIDE patterns, under their names.
 * @reading: Those of the READ patterns.
 */
struct tb_patterns {
	struct pattern *list;
	struct tb_trie hiding;
	struct tb_trie reading;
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
 * @scope: The innermost lead whose deep patterns reach the file.
 * @scope_depth: Where that lead's plain names end.
 * @spent: Of TB_GLOB_BUDGET.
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
	const struct lead *scope;
	unsigned int scope_depth;
	u32 spent;
	bool is_on_way;
	bool gave_up;
};

static int parse(struct pattern *pattern)
{
	char *rest = pattern->text;

	for (;;) {
		char *name = strsep(&rest, "/");
		bool is_glob = strpbrk(name, "*?[");

		if (!*name || strlen(name) > NAME_MAX || !strcmp(name, ".") || !strcmp(name, ".."))
			return -EINVAL;
		pattern->last = (struct tb_glob) { .text = name, .is_literal = !is_glob };
		if (!rest)
			return 0;
		if (pattern->is_deep || (is_glob && strcmp(name, "**")))
			return -EINVAL;
		pattern->is_deep = is_glob;
		if (!is_glob)
			pattern->lead_size = rest - pattern->text;
	}
}

static int add_to_index(struct tb_patterns *patterns, struct pattern *pattern,
			struct tb_arena *arena)
{
	bool hides = pattern->kind == THREADBOX_RULE_HIDE;
	struct tb_trie *entry = tb_trie_add(hides ? &patterns->hiding : &patterns->reading,
					    pattern->text, pattern->lead_size, arena);
	struct lead *lead;

	if (IS_ERR(entry))
		return PTR_ERR(entry);
	lead = entry->value ?: tb_arena_alloc(arena, sizeof(*lead));
	if (IS_ERR(lead))
		return PTR_ERR(lead);
	entry->value = lead;
	return tb_globs_add(pattern->is_deep ? &lead->deep : &lead->shallow, &pattern->last, arena);
}

/**
 * tb_patterns_add() - give a node a rule on names
 * @node: The node.
 * @rule: A valid rule with THREADBOX_PATH_NAMES. Its pattern is in user memory.
 * @arena: Holds the policy's memory.
 *
 * Context: May sleep.
 * Return: 0, or a negative errno.
 */
int tb_patterns_add(struct tb_node *node, const struct threadbox_path_rule *rule,
		    struct tb_arena *arena)
{
	char *text __free(kfree) = strndup_user(u64_to_user_ptr(rule->pattern), PATH_MAX);
	struct tb_patterns *patterns;
	struct pattern *pattern;
	size_t size;

	if (IS_ERR(text))
		return PTR_ERR(no_free_ptr(text));
	if (!S_ISDIR(node->inode->i_mode))
		return -ENOTDIR;
	patterns = node->patterns ?: tb_arena_alloc(arena, sizeof(*patterns));
	if (IS_ERR(patterns))
		return PTR_ERR(patterns);
	node->patterns = patterns;
	size = strlen(text) + 1;
	pattern = tb_arena_alloc(arena, struct_size(pattern, text, size));
	if (IS_ERR(pattern))
		return PTR_ERR(pattern);
	memcpy(pattern->text, text, size);
	pattern->size = size;
	pattern->kind = rule->kind;
	pattern->next = patterns->list;
	patterns->list = pattern;
	return parse(pattern) ?: add_to_index(patterns, pattern, arena);
}

/**
 * tb_patterns_equal() - compare the patterns of two nodes
 * @a: Those of one node, or NULL.
 * @b: Those of the other, or NULL.
 *
 * Return: true if they are the same patterns.
 */
bool tb_patterns_equal(const struct tb_patterns *a, const struct tb_patterns *b)
{
	const struct pattern *x = a ? a->list : NULL, *y = b ? b->list : NULL;

	for (; x && y; x = x->next, y = y->next)
		if (x->kind != y->kind || x->size != y->size || memcmp(x->text, y->text, x->size))
			return false;
	return x == y;
}

static const struct tb_trie *leads_of(const struct tb_node *node, u32 kind)
{
	return kind == THREADBOX_RULE_HIDE ? &node->patterns->hiding : &node->patterns->reading;
}

/**
 * tb_patterns_have() - ask whether a node has patterns of one kind
 * @node: The node.
 * @kind: THREADBOX_RULE_READ or HIDE.
 *
 * Return: true if it has.
 */
bool tb_patterns_have(const struct tb_node *node, u32 kind)
{
	return node->patterns && !tb_trie_is_empty(leads_of(node, kind));
}

/* Where its matches will lie is unknown, so any WRITE rule may make islands of a READ pattern. */
static bool is_guard(const struct tb_paths *paths, u32 kind)
{
	return kind == THREADBOX_RULE_HIDE || paths->kinds & BIT(THREADBOX_RULE_WRITE);
}

/**
 * tb_patterns_guard() - ask whether a node's patterns can take access away
 * @paths: The rules.
 * @node: One of their nodes.
 *
 * Return: true if a pattern can take away what an outer rule or a promise gives.
 */
bool tb_patterns_guard(const struct tb_paths *paths, const struct tb_node *node)
{
	return tb_patterns_have(node, THREADBOX_RULE_HIDE) ||
	       (node->patterns && is_guard(paths, THREADBOX_RULE_READ));
}

static bool any_matches(struct survey *survey, const struct tb_trie *globs, const char *name)
{
	struct tb_glob_search search = tb_globs_search(globs, name, &survey->spent);

	return !tb_trie_is_empty(globs) && tb_globs_next(&search);
}

/* Returns the depth of the nearest name that matches. @name is the first of the @depth to try. */
static unsigned int try_lead(struct survey *survey, const struct lead *lead, const char *name,
			     unsigned int depth)
{
	unsigned int found = any_matches(survey, &lead->shallow, name) ? depth - 1 : NOWHERE;

	if (tb_trie_is_empty(&lead->deep))
		return found;
	if (depth < survey->scope_depth) {
		survey->scope = lead;
		survey->scope_depth = depth;
	}
	for (; depth--; name += strlen(name) + 1)
		if (any_matches(survey, &lead->deep, name))
			found = depth;
	return found;
}

static void note_match(struct survey *survey, u32 kind, unsigned int depth)
{
	if (depth >= survey->rule_depth)
		return;
	if (kind == THREADBOX_RULE_HIDE) {
		survey->hide_depth = min(survey->hide_depth, depth);
	} else if (survey->read_top >= survey->depth && depth < survey->read_depth) {
		survey->read_depth = depth;
		survey->read_top = survey->depth;
	}
}

/* Follows the names that the walk has passed down through the leads of one kind. */
static void try_patterns(struct survey *survey, const struct tb_node *node, u32 kind)
{
	const char *end = survey->names + PATH_MAX;
	const struct tb_trie *entry = leads_of(node, kind);
	unsigned int depth = survey->depth;

	if (tb_trie_is_empty(entry))
		return;
	if (survey->size > PATH_MAX) {
		survey->gave_up = true;
		return;
	}
	for (const char *next = end - survey->size; entry && next < end; next++) {
		if (entry->value)
			note_match(survey, kind, try_lead(survey, entry->value, next, depth));
		entry = tb_trie_step(entry, *next);
		depth -= !*next;
	}
	/* A rule that only grants can follow its directory wherever that is moved. */
	survey->is_on_way |= entry && (survey->size || is_guard(survey->paths, kind));
	survey->gave_up |= survey->spent > TB_GLOB_BUDGET;
}

/* With @only_guards, the thread did not come through @dentry: see walk_mount() in path_walk.c. */
static void visit(struct survey *survey, const struct dentry *dentry, bool only_guards)
{
	const struct tb_node *node = tb_paths_slot(survey->paths, READ_ONCE(dentry->d_inode));

	if (node->kind && !survey->rule && (!only_guards || node->guard)) {
		survey->rule = node;
		survey->rule_depth = survey->depth;
	}
	if (!node->patterns)
		return;
	try_patterns(survey, node, THREADBOX_RULE_HIDE);
	if (!only_guards || is_guard(survey->paths, THREADBOX_RULE_READ))
		try_patterns(survey, node, THREADBOX_RULE_READ);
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
 * Context: May sleep.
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

/**
 * tb_patterns_lead_through() - ask whether a symbolic link would lead a pattern's names elsewhere
 * @paths: The rules.
 * @path: Where the link is to be.
 *
 * Context: May sleep.
 * Return: true if it would.
 */
bool tb_patterns_lead_through(const struct tb_paths *paths, const struct path *path)
{
	return paths->has_patterns && paths->guard_count && survey_of(paths, path, false).is_on_way;
}

/**
 * tb_patterns_differ() - ask whether moving a directory could change which of its names match
 * @paths: The rules.
 * @from: The directory.
 * @to: Where it is to go.
 *
 * Context: May sleep.
 * Return: true if it could.
 */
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
