// SPDX-License-Identifier: GPL-2.0-only
/* Compiling rules: bad input, limits and memory. */
#include "common.h"
#include "rules.h"

#define CGROUPS	"/sys/fs/cgroup/"
#define MANY	10000

static int failed_rule;

static int compile_error(void)
{
	int fd = compile_draft(&policy_draft, DENY).policy_fd;
	int error = error_of(fd);

	failed_rule = policy_draft.attr.failed_rule;
	if (fd >= 0)
		close(fd);
	discard_drafts();
	return error;
}

/* The bad rule is the second of three. */
#define BAD_PATH(name, error, rule)				\
	static void add_##name(void) { (void)(rule); }		\
	TEST(name)						\
	{							\
		may_read("/tmp");				\
		add_##name();					\
		may_read("/dev");				\
		EXPECT_EQ(error, compile_error());		\
		EXPECT_EQ(1, failed_rule);			\
		wait_until_nothing_lives();			\
	}

#define BAD_ADDRESS(name, change)				\
	static void add_##name(void)				\
	{							\
		address_rule(CONNECT, "127.0.0.1", 80)->change;	\
	}							\
	TEST(name)						\
	{							\
		add_##name();					\
		EXPECT_EQ(EINVAL, compile_error());		\
	}

BAD_PATH(missing_path, ENOENT, may_read("/tmp/missing"))
BAD_PATH(empty_path, ENOENT, may_read(""))
BAD_PATH(through_a_file, ENOTDIR, may_read("/dev/null/x"))
BAD_PATH(long_path, ENAMETOOLONG, may_read(format("%*s", PATH_MAX, "")))
BAD_PATH(path_pointer, EFAULT, may_read((char *)1))
BAD_PATH(optional_path_pointer, EFAULT, may_read((char *)1)->flags = THREADBOX_PATH_OPTIONAL)
BAD_PATH(optional_hide_out_of_reach, ENAMETOOLONG,
	 hide(format("%*s", PATH_MAX, ""))->flags = THREADBOX_PATH_OPTIONAL)
BAD_PATH(pattern_pointer, EFAULT, grant(READ, "/", (char *)1, 0))
BAD_PATH(hide_and_read, EEXIST, hide("/tmp/../tmp"))
BAD_PATH(no_kind, EINVAL, path_rule(0, "/"))
BAD_PATH(unknown_kind, EINVAL, path_rule(99, "/"))
BAD_PATH(unknown_flag, EINVAL, may_read("/")->flags = 1 << 20)
BAD_PATH(unknown_access, EINVAL, grant(1 << 20, "/", NULL, 0))
BAD_PATH(unknown_condition, EINVAL, grant(READ, "/", NULL, 0)->when = 1 << 20)
BAD_PATH(reserved_field, EINVAL, may_read("/")->reserved = 1)
BAD_PATH(pattern_on_read, EINVAL, may_read("/")->pattern = (uintptr_t)"*")
BAD_PATH(quiet_without_error, EINVAL, grant(READ, "/", NULL, 0)->kind = THREADBOX_RULE_QUIET)
BAD_PATH(scratch_without_newer, EINVAL, grant(WRITE, "/", NULL, THREADBOX_PATH_SCRATCH))
BAD_PATH(block_of_other_access, EINVAL, block_path("/", NULL)->access = CONNECT | BIND)
BAD_PATH(block_with_condition, EINVAL, block_path("/", NULL)->when = NET)
BAD_PATH(block_with_error, EINVAL, block_path("/", NULL)->error = EACCES)
BAD_PATH(block_of_newer, EINVAL, block_path("/", NULL)->flags = THREADBOX_PATH_NEWER)
BAD_PATH(optional_block_out_of_reach, ENAMETOOLONG,
	 block_path(format("%*s", PATH_MAX, ""), NULL)->flags = THREADBOX_PATH_OPTIONAL)

BAD_ADDRESS(address_kind, kind = THREADBOX_RULE_HIDE)
BAD_ADDRESS(address_access, access = READ)
BAD_ADDRESS(address_flag, flags = 1 << 20)
BAD_ADDRESS(address_family, family = AF_PACKET)
BAD_ADDRESS(address_prefix, length = 33)
BAD_ADDRESS(address_tail, address[4] = 1)
BAD_ADDRESS(port_beside_any_port, flags = THREADBOX_ADDRESS_ANY_PORT)
BAD_ADDRESS(last_port_without_range, last_port = 90)
BAD_ADDRESS(range_without_last_port, flags = THREADBOX_ADDRESS_PORT_RANGE)
BAD_ADDRESS(range_beside_any_port,
	    flags = THREADBOX_ADDRESS_PORT_RANGE | THREADBOX_ADDRESS_ANY_PORT)
BAD_ADDRESS(bytes_after_last_port, address[18] = 1)
BAD_ADDRESS(local_grant, flags = THREADBOX_ADDRESS_LOCAL)

TEST(bad_ranges)
{
	port_range(address_rule(CONNECT, NULL, 80), 79);
	EXPECT_EQ(EINVAL, compile_error());
	port_range(address_rule(CONNECT, NULL, 0), 80);
	EXPECT_EQ(EINVAL, compile_error());
	port_range(address_rule(CONNECT, NULL, 80), 80);
	EXPECT_EQ(0, compile_error());
}

TEST(bad_blocks)
{
	block("127.0.0.1", 80)->access = BIND;
	EXPECT_EQ(EINVAL, compile_error());
	block("127.0.0.1", 80)->flags = THREADBOX_ADDRESS_LOCAL;
	EXPECT_EQ(EINVAL, compile_error());
	block(NULL, 80)->flags = THREADBOX_ADDRESS_UNBLOCKED;
	EXPECT_EQ(EINVAL, compile_error());
	block("@name", 0)->address[0] = '/';
	EXPECT_EQ(EINVAL, compile_error());
}

TEST(bad_unix_addresses)
{
	address_rule(CONNECT, "@name", 0)->length = 109;
	EXPECT_EQ(EINVAL, compile_error());
	address_rule(CONNECT, "@name", 80);
	EXPECT_EQ(EINVAL, compile_error());
	address_rule(CONNECT, "@name", 0)->address[0] = '/';
	EXPECT_EQ(EINVAL, compile_error());
}

TEST(rules_in_the_wrong_tier)
{
	address_rule(CONNECT, "127.0.0.1", 80)->kind = THREADBOX_RULE_QUIET;
	EXPECT_EQ(EINVAL, enter_once(THREADBOX_DECLARE, finish_policy(DENY)));
	in_baseline();
	hide("/tmp");
	EXPECT_EQ(EINVAL, enter_once(THREADBOX_DECLARE, finish_policy(DENY)));
	in_baseline();
	block(NULL, 80);
	EXPECT_EQ(EINVAL, enter_once(THREADBOX_DECLARE, finish_policy(DENY)));
	in_baseline();
	block_path("/tmp", NULL);
	EXPECT_EQ(EINVAL, enter_once(THREADBOX_DECLARE, finish_policy(DENY)));
	in_baseline();
	path_rule(THREADBOX_RULE_TAINT, "/tmp")->when = NET;
	EXPECT_EQ(EINVAL, enter_once(THREADBOX_RESTRICT_PROCESS, finish_policy(DENY)));
}

TEST(unused_arguments_must_be_zero)
{
	struct threadbox_enter policy = policy_of(ALL, DENY);

	policy.baseline_id = policy.policy_id;
	EXPECT_EQ(EBADF, enter(THREADBOX_DECLARE, &policy));
	EXPECT_EQ(EINVAL, error_of(prctl(PR_THREADBOX, THREADBOX_GET_ABI, 1, 0, 0)));
	EXPECT_EQ(EINVAL, error_of(prctl(PR_THREADBOX, THREADBOX_SET_COLLECTING, 2, 0, 0)));
}

TEST(optional_path)
{
	may_read("/tmp/missing")->flags = THREADBOX_PATH_OPTIONAL;
	EXPECT_EQ(0, compile_error());
}

TEST(rule_limits)
{
	for (int extra = 0; extra <= 1; extra++) {
		for (int i = 0; i < THREADBOX_RULES_MAX + extra; i++)
			may_read("/");
		EXPECT_EQ(extra ? E2BIG : 0, compile_error());
		for (int i = 0; i < THREADBOX_RULES_MAX + extra; i++)
			address_rule(CONNECT, "127.0.0.1", i & 0xffff);
		EXPECT_EQ(extra ? E2BIG : 0, compile_error());
	}
	policy_draft.attr.path_count = UINT_MAX;
	EXPECT_EQ(E2BIG, compile_error());
}

static void make_many_files(void)
{
	enter_empty_directory();
	for (int i = 0; i <= MANY; i++)
		must(mknod(format("%d", i), S_IFREG | 0644, 0));
	for (int i = 0; i < MANY; i++)
		may_read(format("%d", i));
}

TEST(many_rules_all_hold)
{
	make_many_files();
	confine_by_rules(DENY);
	for (int i = 0; i < MANY; i++)
		ASSERT_EQ(0, close(open(format("%d", i), O_RDONLY)));
	EXPECT_EQ(EPERM, error_of(open(format("%d", MANY), O_RDONLY)));
}

TEST(deep_path)
{
	enter_empty_directory();
	may_write(".");
	confine_by_rules(DENY);
	for (int i = 0; i < 1000; i++)
		ASSERT_EQ(0, mkdir("d", 0755) ?: chdir("d"));
}

static long kernel_memory(void)
{
	return atol(strstr(read_text(CGROUPS "rules/memory.stat"), "\nkernel ") + 8);
}

TEST(charged_to_the_cgroup)
{
	long before;

	make_many_files();
	must(-write_text(CGROUPS "cgroup.subtree_control", "+memory"));
	must(mkdir(CGROUPS "rules", 0755));
	must(-write_text(CGROUPS "rules/cgroup.procs", "0"));
	before = kernel_memory();
	finish_policy(DENY);
	/* No rule can be smaller than the pointer to its object. */
	EXPECT_LE(before + MANY * sizeof(void *), kernel_memory());
	must(-write_text(CGROUPS "cgroup.procs", "0"));
	must(rmdir(CGROUPS "rules"));
}

TEST(same_again_uses_no_memory)
{
	for (int i = 0; i < 2 * THREADBOX_LAYERS_MAX; i++) {
		may_read("/sys");
		hide("/tmp");
		address_rule(CONNECT, "127.0.0.1", 80);
		confine_by_rules(DENY);
		ASSERT_EQ(1, state().layers);
	}
	/* The harness ends this wait if a copy is kept. */
	while (live("policies=") > 1 || live("layers=") > 1)
		usleep(10000);
	may_read("/sys");
	confine_by_rules(DENY);
	EXPECT_EQ(2, state().layers);
}

TEST(another_pattern_is_another_policy)
{
	static const char *const patterns[] = { "*.py", "*.py", "*.so" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		grant(READ, "/tmp", patterns[i], 0);
		confine_by_rules(DENY);
		EXPECT_EQ(i ?: 1, state().layers);
	}
}

TEST(a_block_or_checking_peers_makes_another_policy)
{
	grant(CONNECT, "/tmp", NULL, 0);
	confine_by_rules(DENY);
	block_path("/tmp", NULL);
	confine_by_rules(DENY);
	block_path("/tmp", NULL);
	checking_peers();
	confine_by_rules(DENY);
	EXPECT_EQ(3, state().layers);
}

TEST_HARNESS_MAIN
