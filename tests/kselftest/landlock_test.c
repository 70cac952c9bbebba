// SPDX-License-Identifier: GPL-2.0-only
/* On random trees with rules that only allow, Threadbox and Landlock agree on every open. */
#include "common.h"
#include "rules.h"

#include <linux/landlock.h>

#define SEEDS	60
#define NODES	48
#define READS	(LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define WRITES	(READS | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG)
#define ON_FILE	(LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE)

enum type { DIRECTORY, MOUNT, REGULAR, SYMLINK, HARD_LINK, TYPES };

static const int open_flags[] = { O_RDONLY, O_WRONLY, O_RDWR, O_WRONLY | O_CREAT | O_EXCL };

static struct node {
	char *path;
	enum type type;
	bool writable;
	__u64 access;
} nodes[NODES];

struct verdicts {
	int error[NODES][ARRAY_SIZE(open_flags)];
};

static bool is_directory(const struct node *node)
{
	return node->type <= MOUNT;
}

static void make_node(struct node *node, struct node *other, const char *root)
{
	if (node->type == HARD_LINK) {
		/* A rule on such a file could be a read beneath a write, under its other name. */
		if (other->type == REGULAR && other->access != READS &&
		    !link(other->path, node->path))
			return;
		node->type = REGULAR;
	}
	if (node->type == REGULAR)
		make_file(node->path);
	else if (node->type == SYMLINK)
		must(symlink(format("%s/%s", root, other->path), node->path));
	else
		must(mkdir(node->path, 0755));
	if (node->type == MOUNT)
		must(mount("scratch", node->path, "tmpfs", 0, NULL));
}

static void grow_tree(void)
{
	char root[PATH_MAX];

	enter_empty_directory();
	must(getcwd(root, sizeof(root)) ? 0 : -1);
	nodes[0] = (struct node){ .path = "." };
	for (int i = 1; i < NODES; i++) {
		struct node *node = &nodes[i], *parent;

		do {
			parent = &nodes[random() % i];
		} while (!is_directory(parent));
		*node = (struct node){
			.path = format("%s/%d", parent->path, i),
			.type = random() % 4 ? random() % TYPES : DIRECTORY,
			.writable = parent->writable,
		};
		make_node(node, &nodes[random() % i], root);
		if (node->type <= REGULAR && random() % 4 == 0) {
			node->writable |= random() % 2;
			node->access = node->writable ? WRITES : READS;
		}
	}
}

static void enter_threadbox(void)
{
	for (int i = 0; i < NODES; i++) {
		if (nodes[i].access)
			path_rule(nodes[i].writable ? THREADBOX_RULE_WRITE : THREADBOX_RULE_READ,
				  nodes[i].path);
	}
	confine_by_rules(DENY);
}

static void enter_landlock(void)
{
	struct landlock_ruleset_attr attr = { .handled_access_fs = WRITES };
	int ruleset = must(syscall(SYS_landlock_create_ruleset, &attr, sizeof(attr), 0));

	for (int i = 0; i < NODES; i++) {
		struct landlock_path_beneath_attr rule = { .allowed_access = nodes[i].access };

		if (!nodes[i].access)
			continue;
		if (!is_directory(&nodes[i]))
			rule.allowed_access &= ON_FILE;
		rule.parent_fd = must(open(nodes[i].path, O_PATH));
		must(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
	}
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	must(syscall(SYS_landlock_restrict_self, ruleset, 0));
}

/* Records a refusal as -1, since the two give it different errors. */
static struct verdicts *open_everything(void (*restrict_self)(void), int refusal)
{
	struct verdicts *verdicts = shared_memory(sizeof(*verdicts));
	pid_t child = must(fork());

	if (child) {
		must(fate_of(child));
		return verdicts;
	}
	restrict_self();
	for (int i = 0; i < NODES; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(open_flags); j++) {
			const char *path = (open_flags[j] & O_CREAT) ?
				format("%s/new%d-%d", nodes[i].path, refusal, i) : nodes[i].path;
			int error = error_of(open(path, open_flags[j], 0644));

			verdicts->error[i][j] = error == refusal ? -1 : error;
		}
	}
	_exit(0);
}

TEST(agree_on_every_open)
{
	const int seeds = scaled(SEEDS);
	int allowed = 0, refused = 0;

	must(-write_text(LOG_BURST, "1"));
	for (int seed = 1; seed <= seeds; seed++) {
		const struct verdicts *ours, *theirs;

		srandom(seed);
		grow_tree();
		ours = open_everything(enter_threadbox, EPERM);
		theirs = open_everything(enter_landlock, EACCES);
		for (int i = 0; i < NODES; i++) {
			for (size_t j = 0; j < ARRAY_SIZE(open_flags); j++) {
				ASSERT_EQ(theirs->error[i][j], ours->error[i][j])
					TH_LOG("seed %d: %s, open %zu", seed, nodes[i].path, j);
				allowed += ours->error[i][j] == 0;
				refused += ours->error[i][j] == -1;
			}
		}
	}
	TH_LOG("%d opens allowed and %d refused by both", allowed, refused);
	EXPECT_LT(seeds * NODES / 4, allowed);
	EXPECT_LT(seeds * NODES / 4, refused);
}

TEST_HARNESS_MAIN
