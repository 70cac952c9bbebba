// SPDX-License-Identifier: GPL-2.0-only
/*
 * Feeds the files and the prctl commands with input that is nearly right. Whatever comes of it, a
 * failure changes nothing, only leaving a scope widens, and what the state says is enforced.
 */
#include "common.h"
#include "sockets.h"

#include <stdint.h>

#define STEPS		120
#define KEPT		8
#define RULES		6

#define PICK(array)	((array)[below(ARRAY_SIZE(array))])

static const char *const files[] = {
	CONTROL "promises", CONTROL "debug", CONTROL "complain", CONTROL "sandbox_ps",
	CONTROL "policy", CONTROL "events", CONTROL "threads", CONTROL "abi", CONTROL "stats",
};

static const char *const paths[] = {
	".", "a", "a/b", "a/b/file", "a/file", "a/disk", "a/disk/file", "c", "c/link", "c/socket",
	"missing", "a/file/below", "", "/proc/self", "/dev/null", CONTROL,
};

static const char *const pieces[] = {
	"rpath", "WPATH", "net", "unix", "gui", "proc", "threading", "id", " ", " ", ",", "\n",
	"\t", "1", "-1", "99999999999", "=", "\\", "\xff", "threadbox: ",
};

static struct {
	bool may_be_killed;
	long compiled, entered, refused;
} *tally;

static int descriptors[ARRAY_SIZE(files)];
static struct threadbox_enter policies[KEPT];
static __u64 tokens[THREADBOX_LAYERS_MAX];
static unsigned int token_count;

static unsigned int below(unsigned int limit)
{
	return random() % limit;
}

static bool one_in(unsigned int times)
{
	return !below(times);
}

static void *damage(void *object, size_t size, unsigned int rarity)
{
	static const unsigned char bytes[] = { 0, 1, 2, 0x7f, 0x80, 0xff };

	while (size && one_in(rarity))
		((char *)object)[below(size)] = one_in(2) ? PICK(bytes) : random();
	return one_in(50 * rarity) ? NULL : object;
}

/* Promises are mostly many, so that a later sandbox has something to narrow. */
static unsigned int some_promises(void)
{
	return state().declared & (random() | random() | random());
}

static void write_file(void)
{
	char text[2 * THREADBOX_PROMISES_MAX] = "";
	size_t size;

	for (int count = below(6); count; count--)
		strcat(strcat(text, PICK(pieces)), one_in(4) ? "" : " ");
	size = strlen(text);
	if (one_in(8)) {
		size = below(sizeof(text));
		memset(text, PICK(pieces)[0], size);
	}
	tally->refused += write(PICK(descriptors), damage(text, size, 8), size) < 0;
}

static void read_file(void)
{
	static char text[8192];
	int fd = PICK(descriptors);

	lseek(fd, one_in(2) ? 0 : random() >> below(31), below(3));
	tally->refused += read(fd, damage(text, 0, 1), below(sizeof(text)) >> below(12)) < 0;
}

static struct threadbox_path_rule some_path_rule(void)
{
	static const char *const patterns[] = { NULL, NULL, "*", "f*e", "[a-", "\\", "*?*?*[!x]" };
	static const char *const deep_patterns[] = { "**/*", "**/file", "a/b/**/[", "a/b", "**/" };
	struct threadbox_path_rule rule = {
		.path = (uintptr_t)PICK(paths), .kind = 1 + below(7), .flags = below(2),
	};

	if (rule.kind == THREADBOX_RULE_TAINT) {
		rule.flags = 0;
		rule.when = random() & ALL;
	} else if (rule.kind == THREADBOX_RULE_BLOCK) {
		rule.pattern = (uintptr_t)PICK(patterns);
		rule.access = THREADBOX_ACCESS_CONNECT;
	} else if (rule.kind > THREADBOX_RULE_HIDE) {
		rule.pattern = (uintptr_t)PICK(patterns);
		rule.flags = below(8);
		if (rule.flags & THREADBOX_PATH_NEWER && one_in(2))
			rule.flags |= THREADBOX_PATH_SCRATCH;
		rule.access = 1 + below(63);
		rule.when = one_in(2) ? 0 : random() & ALL;
		rule.error = rule.kind == THREADBOX_RULE_QUIET ? 1 + below(140) : 0;
	} else if (one_in(3)) {
		rule.flags = THREADBOX_PATH_NAMES;
		rule.pattern = (uintptr_t)(one_in(2) ? PICK(patterns) : PICK(deep_patterns));
	}
	damage(&rule, sizeof(rule), 30);
	return rule;
}

static struct threadbox_address_rule some_address_rule(void)
{
	static const int families[] = { AF_UNSPEC, AF_INET, AF_INET6, AF_UNIX };
	static const int longest[] = { 0, 32, 128, 108 };
	unsigned int which = below(ARRAY_SIZE(families));
	struct threadbox_address_rule rule = {
		.kind = THREADBOX_RULE_GRANT + one_in(6),
		.access = (1 + below(3)) * THREADBOX_ACCESS_CONNECT,
		.flags = below(2),
		.family = families[which],
		.length = one_in(2) ? longest[which] : below(longest[which] + 1),
	};

	if (one_in(4)) {
		rule.flags = THREADBOX_ADDRESS_PORT_RANGE;
		rule.port = 1 + below(100);
		rule.last_port = rule.port + below(100);
	}
	if (one_in(4)) {
		rule.kind = THREADBOX_RULE_BLOCK;
		rule.access = THREADBOX_ACCESS_CONNECT;
		rule.flags |= rule.family == AF_UNSPEC && one_in(2) ? THREADBOX_ADDRESS_LOCAL : 0;
	}
	if (rule.family == AF_UNIX)
		rule.flags = rule.port = rule.last_port = 0;
	damage(&rule, sizeof(rule), 10);
	return rule;
}

static void compile_policy(void)
{
	static const int modes[] = { KILL, DENY, DENY, DENY, COMPLAIN, COMPLAIN, COMPLAIN };
	struct threadbox_path_rule path_rules[RULES];
	struct threadbox_address_rule address_rules[RULES];
	struct threadbox_policy_attr attr = {
		.promises = some_promises(), .mode = PICK(modes), .flags = below(4),
		.path_count = below(RULES) >> below(3),
		.address_count = below(RULES) >> below(3),
	};
	struct threadbox_enter *slot = &PICK(policies);
	int fd = must(open(CONTROL "policy", O_RDONLY));

	for (int i = 0; i < RULES; i++) {
		path_rules[i] = some_path_rule();
		address_rules[i] = some_address_rule();
	}
	attr.paths = (uintptr_t)path_rules;
	attr.addresses = (uintptr_t)address_rules;
	memset(attr.name, PICK(pieces)[0], one_in(8) ? sizeof(attr.name) - below(2) : below(4));
	if (ioctl(one_in(20) ? slot->policy_fd : fd, THREADBOX_IOC_COMPILE ^ one_in(40),
		  damage(&attr, offsetof(typeof(attr), name), 8)) < 0) {
		close(fd);
		return;
	}
	*slot = (struct threadbox_enter){ fd, -1, attr.id };
	tally->compiled++;
}

static void expect_unchanged_if(int error, const struct threadbox_state *before)
{
	struct threadbox_state after = state();

	insist(!error || !memcmp(before, &after, sizeof(after)));
}

static void enter_policy(void)
{
	static const int commands[] = {
		THREADBOX_ENTER_SCOPE, THREADBOX_ENTER_SCOPE, THREADBOX_ENTER_SCOPE,
		THREADBOX_DECLARE, THREADBOX_RESTRICT_PROCESS, THREADBOX_START_RUN,
		THREADBOX_CHECK_POLICY, THREADBOX_SET_COLLECTING, THREADBOX_GET_ABI, 99,
	};
	struct threadbox_state before = state();
	struct threadbox_run run = {
		.ceiling = PICK(policies), .events_fd = PICK(descriptors), .flags = below(5),
	};
	int command = PICK(commands), error;

	if (one_in(2)) {
		const struct threadbox_enter *baseline = &PICK(policies);

		run.ceiling.baseline_fd = baseline->policy_fd;
		run.ceiling.baseline_id = baseline->policy_id;
	}
	error = error_of(prctl(PR_THREADBOX, command, damage(&run, sizeof(run), 10), 0,
			       (long)one_in(50)));
	expect_unchanged_if(error, &before);
	if (!error && command == THREADBOX_ENTER_SCOPE) {
		tokens[token_count++] = run.ceiling.token;
		tally->entered++;
	}
}

static void leave_scope(void)
{
	struct threadbox_state before = state();
	bool wrong = one_in(40);
	int error;

	if (!token_count)
		return;
	tally->may_be_killed = wrong;
	error = leave(tokens[token_count - 1] ^ (__u64)wrong << below(64));
	insist(error == (wrong ? EPERM : 0));
	expect_unchanged_if(error, &before);
	token_count -= !error;
	insist(state().scopes == token_count);
}

/* Its bytes may be damaged, so the test has a network of its own, with nothing in it. */
static void use_socket(void)
{
	static const int families[] = { AF_INET, AF_INET6, AF_UNIX, AF_UNIX };
	struct address address = local_address(PICK(families), PICK(paths));
	int fd = socket(one_in(8) ? PICK(families) : address.any.sa_family, 1 + below(2), 0);
	socklen_t size = one_in(2) ? address.size : below(sizeof(address.un) + 1);

	damage(&address.un, sizeof(address.v6), 3);
	if (one_in(2))
		sendto(fd, "x", 1, MSG_NOSIGNAL | MSG_DONTWAIT, &address.any, size);
	else
		tally->refused += connect(fd, &address.any, size) < 0;
	close(fd);
}

static void use_sandbox(void)
{
	struct threadbox_state now = state();

	tally->may_be_killed = now.mode == KILL;
	if (one_in(2)) {
		use_socket();
	} else if (one_in(2)) {
		close(open(PICK(paths), below(3) | O_NONBLOCK));
		utimensat(AT_FDCWD, paths[below(10)], NULL, 0);
	} else {
		/* No rule of this test covers the root directory. */
		int error = try_reading();

		insist(now.usable & RPATH || error);
		insist(!(now.usable & RPATH) || now.flags & THREADBOX_STATE_RULES || !error);
	}
}

typedef void step_t(void);

static int run_seed(long seed)
{
	static step_t *const steps[] = {
		write_file, read_file, compile_policy, compile_policy, compile_policy, enter_policy,
		enter_policy, leave_scope, use_sandbox, use_sandbox,
	};

	srandom(seed);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		descriptors[i] = must(open(files[i], O_NONBLOCK | O_RDWR));
	for (int i = 0; i < STEPS; i++) {
		step_t *step = PICK(steps);
		struct threadbox_state before = state(), after;

		tally->may_be_killed = false;
		step();
		after = state();
		insist(after.ceilings >= before.ceilings);
		insist(after.layers - after.scopes >= before.layers - before.scopes);
		insist(step == leave_scope ||
		       (!(after.usable & ~before.usable) && after.mode <= before.mode));
	}
	return 0;
}

FIXTURE(fuzz) {};

FIXTURE_SETUP(fuzz)
{
	tally = shared_memory(sizeof(*tally));
	must(unshare(CLONE_NEWNET));
	enter_empty_directory();
	must(mkdir("a", 0755) ?: mkdir("a/b", 0755) ?: mkdir("a/disk", 0755) ?: mkdir("c", 0755));
	must(mount("test", "a/disk", "tmpfs", 0, NULL));
	make_file("a/file");
	make_file("a/b/file");
	make_file("a/disk/file");
	must(symlink("../a/b", "c/link") ?: mknod("c/socket", S_IFSOCK | 0644, 0));
}

FIXTURE_TEARDOWN(fuzz) {}

TEST_F_TIMEOUT(fuzz, no_input_loosens_a_sandbox, 3600)
{
	long first = setting("THREADBOX_SEED", 1), count = 25 * setting("THREADBOX_ROUNDS", 8);

	for (long seed = first; seed < first + count; seed++) {
		int fate = IN_CHILD(run_seed(seed));

		ASSERT_EQ(tally->may_be_killed && fate == KILLED ? KILLED : 0, fate)
			TH_LOG("THREADBOX_SEED=%ld repeats this", seed);
	}
	TH_LOG("%ld policies compiled, %ld scopes entered", tally->compiled, tally->entered);
	EXPECT_TRUE(tally->compiled > count && tally->entered > count && tally->refused > count);
	wait_until_nothing_lives();
}

TEST_HARNESS_MAIN
