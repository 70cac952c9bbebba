// SPDX-License-Identifier: MIT
/* The read and write rules for the files that were used. */

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <threadbox_tool.h>

#include "common/output.h"
#include "learn/rules.h"

/*
 * A directory is busy, and gets one rule for all its contents, when BUSY_RULES of its entries have
 * a rule or BUSY_BRANCHES of them have one at or beneath them.
 */
#define BUSY_RULES 8
#define BUSY_BRANCHES 64

enum level { LEVEL_NONE, LEVEL_READ, LEVEL_WRITE };

struct node {
	char *path;
	struct node *children, *sibling;
	/*
	 * The rule for this path goes on this node: the path itself or, if the path is transient, a
	 * directory above it.
	 */
	struct node *anchor;
	enum level level;
	bool merged;
	/* A file of code in this directory was read. */
	bool holds_code;
};

struct tree {
	const struct findings *findings;
	struct profile *profile;
	void *index;
};

static int compare_nodes(const void *a, const void *b)
{
	return strcmp(((const struct node *)a)->path, ((const struct node *)b)->path);
}

static void free_node(void *node)
{
	free(((struct node *)node)->path);
	free(node);
}

static struct node *node_for(struct tree *tree, const char *path)
{
	struct node key = { .path = (char *)path }, *node, *parent;
	struct node **found = tfind(&key, &tree->index, compare_nodes);
	char *above;

	if (found)
		return *found;
	node = allocated(calloc(1, sizeof(*node)));
	node->path = allocated(strdup(path));
	node->anchor = node;
	allocated(tsearch(node, &tree->index, compare_nodes));
	if (!strcmp(path, "/"))
		return node;
	above = parent_path(path);
	parent = node_for(tree, above);
	free(above);
	node->sibling = parent->children;
	parent->children = node;
	if (parent->anchor != parent || is_transient(tree->findings, path))
		node->anchor = parent->anchor;
	return node;
}

/* Returns whether there is a rule of @level at or beneath @node. */
static bool merge_busy(struct node *node, enum level level)
{
	size_t rules = 0, branches = 0;

	if (node->level >= level)
		return node->level == level;
	for (struct node *child = node->children; child; child = child->sibling) {
		branches += merge_busy(child, level);
		rules += child->level == level;
	}
	if ((rules >= BUSY_RULES || branches >= BUSY_BRANCHES ||
	     (node->holds_code && level == LEVEL_READ)) &&
	    !is_shared_directory(node->path) && !why_too_broad(node->path)) {
		node->level = level;
		node->merged = true;
	}
	return branches;
}

static void warn_if_wide(const struct tree *tree, const struct node *node, enum rule_kind kind)
{
	const char *reason;
	struct stat status;

	/* Only the command's profile warns, because it includes the uses of every sandbox. */
	if (node->merged || tree->profile != &tree->findings->command ||
	    stat(node->path, &status) < 0 || !S_ISDIR(status.st_mode))
		return;
	reason = why_too_broad(node->path);
	if (reason)
		say("warning: the %s rule on %s covers %s. No narrower rule would do, as the "
		    "command used that directory itself, or names in it that do not last. "
		    "Add hide rules, or have it work elsewhere",
		    rule_names[kind], node->path, reason);
}

/*
 * Collects the rules, except those that a rule on a parent covers: a read rule beneath a write rule
 * would make its path read-only.
 */
static void collect(const struct tree *tree, const struct node *node, enum level above)
{
	if (node->level > above) {
		enum rule_kind kind = node->level == LEVEL_WRITE ? RULE_WRITE : RULE_READ;

		strings_add(&tree->profile->rules[kind], allocated(strdup(node->path)));
		warn_if_wide(tree, node, kind);
		above = node->level;
	}
	for (const struct node *child = node->children; child; child = child->sibling)
		collect(tree, child, above);
}

/* The next run may include one more header, or import one more module, than this one did. */
static void note_code(struct tree *tree, const char *path)
{
	char *directory = code_directory(path);
	struct node *node = directory ? node_for(tree, directory) : NULL;

	if (node && node->anchor == node)
		node->holds_code = true;
	free(directory);
}

static void make_rules(const struct findings *findings, struct profile *profile, uint32_t replaced)
{
	struct tree tree = { .findings = findings, .profile = profile };
	struct node *root = node_for(&tree, "/");

	for (const struct use *use = profile->files.first; use; use = use->next) {
		enum level level = LEVEL_NONE;
		struct node *anchor;

		if (use->unless & profile->used & SOCKET_PROMISES)
			continue;
		if (use->kinds & USE_READ && replaced & THREADBOX_PROMISE_RPATH)
			level = LEVEL_READ;
		if (use->kinds & ~USE_READ && replaced & THREADBOX_PROMISE_WPATH)
			level = LEVEL_WRITE;
		if (!level)
			continue;
		anchor = node_for(&tree, use->target)->anchor;
		if (anchor->level < level)
			anchor->level = level;
		if (level == LEVEL_READ)
			note_code(&tree, use->target);
	}
	merge_busy(root, LEVEL_WRITE);
	merge_busy(root, LEVEL_READ);
	collect(&tree, root, LEVEL_NONE);
	tdestroy(tree.index, free_node);
}

void learn_path_rules(const struct findings *findings, struct profile *profile)
{
	struct strings *rules = profile->rules;
	uint32_t replaced = FILE_PROMISES & ~profile->beyond_rules;

	for (;;) {
		size_t count = 0;
		bool more_reads;

		make_rules(findings, profile, replaced);
		for (int kind = 0; kind < RULE_KINDS; kind++)
			count += rules[kind].count;
		if (count <= THREADBOX_RULES_MAX ||
		    !(rules[RULE_READ].count + rules[RULE_WRITE].count))
			break;
		more_reads = rules[RULE_READ].count > rules[RULE_WRITE].count;
		say("warning: %zu rules are more than a policy holds, so it promises %s instead",
		    count, more_reads ? "rpath" : "wpath");
		replaced &= ~(more_reads ? THREADBOX_PROMISE_RPATH : THREADBOX_PROMISE_WPATH);
		strings_clear(&rules[RULE_READ]);
		strings_clear(&rules[RULE_WRITE]);
	}
	profile->promises &= ~replaced;
}
