// SPDX-License-Identifier: GPL-2.0-only
/* The control files and the prctl: good input, bad input, and narrowing. */
#include "common.h"

#define EXPECT_REFUSED(error, file, bytes) \
	EXPECT_EQ(error, write_bytes(CONTROL file, bytes, sizeof(bytes) - 1))

TEST(abi)
{
	EXPECT_STREQ("1\n", read_text(CONTROL "abi"));
	EXPECT_EQ(THREADBOX_ABI_VERSION, prctl(PR_THREADBOX, THREADBOX_GET_ABI, 0, 0, 0));
}

TEST(words_take_any_case_and_separator)
{
	ASSERT_EQ(0, promise(" RPath,wpath\tNET , ipc proc,threading id\n"));
	EXPECT_EQ(ALL, state().promises);
	EXPECT_EQ(KILL, state().mode);
	ASSERT_EQ(0, promise("gui"));
	EXPECT_EQ(UNIX, state().promises);
	ASSERT_EQ(0, promise("\n"));
	EXPECT_EQ(0, state().promises);
}

TEST(bad_promises_change_nothing)
{
	char blanks[THREADBOX_PROMISES_MAX + 1];

	memset(blanks, ' ', sizeof(blanks));
	EXPECT_EQ(EINVAL, promise("rpath nett"));
	EXPECT_EQ(EINVAL, promise("rpat"));
	EXPECT_REFUSED(EINVAL, "promises", "rpath\0net");
	EXPECT_REFUSED(EINVAL, "promises", "rpath\1");
	EXPECT_REFUSED(EINVAL, "promises", "\xff\xfe");
	EXPECT_EQ(EFAULT, write_bytes(CONTROL "promises", (void *)(long)getpagesize(), 4));
	EXPECT_EQ(E2BIG, write_bytes(CONTROL "promises", blanks, sizeof(blanks)));
	EXPECT_EQ(0, state().layers);
	EXPECT_EQ(0, write_bytes(CONTROL "promises", blanks, sizeof(blanks) - 1));
	EXPECT_EQ(1, state().layers);
}

TEST(bad_names_change_nothing)
{
	char name[THREADBOX_NAME_SIZE];

	memset(name, 'x', sizeof(name));
	ASSERT_EQ(0, write_text(CONTROL "debug", "Login module\n"));
	EXPECT_REFUSED(EINVAL, "debug", "two\nlines");
	EXPECT_REFUSED(EINVAL, "debug", "two newlines\n\n");
	EXPECT_REFUSED(EINVAL, "debug", "a\0b");
	EXPECT_REFUSED(EINVAL, "debug", "\033[2J");
	EXPECT_EQ(E2BIG, write_bytes(CONTROL "debug", name, sizeof(name)));
	ASSERT_EQ(0, promise("rpath"));
	EXPECT_EQ(0, strcmp("Login module", state().name));
}

TEST(the_file_needs_no_new_privs)
{
	EXPECT_REFUSED(EPERM, "promises", "rpath");
	EXPECT_EQ(0, state().layers);
	EXPECT_EQ(0, prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
}

TEST(a_declaration_sets_no_new_privs)
{
	confine(0, DENY);
	EXPECT_EQ(1, prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
}

TEST(a_descriptor_is_useless_in_another_process)
{
	int fd = must(open(CONTROL "promises", O_WRONLY));
	pid_t child;

	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	child = must(fork());
	if (!child)
		_exit(error_of(write(fd, "net", 3)));
	EXPECT_EQ(EPERM, fate_of(child));
	EXPECT_EQ(3, write(fd, "net", 3));
}

TEST(announcing_confines_nothing)
{
	EXPECT_EQ(0, write_text(CONTROL "sandbox_ps", "1"));
	EXPECT_EQ(0, state().layers);
}

TEST(complain_applies_to_the_next_write)
{
	ASSERT_EQ(0, write_text(CONTROL "complain", "1"));
	ASSERT_EQ(0, promise("net"));
	EXPECT_EQ(COMPLAIN, state().mode);
	EXPECT_LE(0, open("/", O_RDONLY));
}

TEST(a_policy_ignores_a_stray_complain)
{
	ASSERT_EQ(0, write_text(CONTROL "complain", "1"));
	confine(0, DENY);
	EXPECT_EQ(EPERM, error_of(open("/", O_RDONLY)));
}

TEST(complain_cannot_disarm_a_sandbox)
{
	confine(NET, DENY);
	write_text(CONTROL "complain", "1");
	promise("net");
	declare(NET, COMPLAIN);
	declare(ALL, COMPLAIN);
	EXPECT_EQ(DENY, state().mode);
	EXPECT_EQ(EPERM, error_of(open("/", O_RDONLY)));
}

TEST(promises_only_narrow)
{
	confine(RPATH | NET, DENY);
	EXPECT_EQ(EPERM, promise("rpath net proc"));
	EXPECT_EQ(EPERM, declare(WPATH, DENY));
	EXPECT_EQ(RPATH | NET, state().promises);
	EXPECT_LE(0, open("/", O_RDONLY));
	EXPECT_EQ(0, declare(NET, DENY));
	EXPECT_EQ(EPERM, error_of(open("/", O_RDONLY)));
	EXPECT_EQ(EPERM, declare(RPATH | NET, DENY));
}

TEST(the_same_again_uses_no_memory)
{
	wait_until_nothing_lives();
	for (int i = 0; i < 4 * THREADBOX_LAYERS_MAX; i++)
		ASSERT_EQ(0, i % 2 ? promise("rpath") : declare(RPATH, KILL));
	EXPECT_GE(2, state().layers);
	while (live("layers=") > 2 || live("policies=") > 2)
		usleep(10000);
}

TEST(bad_policies_do_not_compile)
{
	struct threadbox_policy_attr bad[] = {
		{ .promises = ALL + 1 }, { .mode = COMPLAIN + 1 }, { .flags = 1U << 31 },
		{ .name = "two\nlines" }, { /* gets a name without an end */ },
	};

	memset(bad[ARRAY_SIZE(bad) - 1].name, 'x', THREADBOX_NAME_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(EINVAL, error_of(compile(&bad[i]).policy_fd))
			TH_LOG("policy %zu", i);
	}
	EXPECT_EQ(EFAULT, error_of(compile(NULL).policy_fd));
}

TEST(a_policy_is_immutable)
{
	struct threadbox_policy_attr wider = { .promises = ALL };
	struct threadbox_enter policy = policy_of(NET, DENY);

	EXPECT_EQ(-1, ioctl(policy.policy_fd, THREADBOX_IOC_COMPILE, &wider));
	ASSERT_EQ(0, enter(THREADBOX_DECLARE, &policy));
	EXPECT_EQ(NET, state().promises);
}

TEST(bad_declarations_change_nothing)
{
	struct threadbox_enter policy = policy_of(0, DENY);

	EXPECT_EQ(EOPNOTSUPP, enter(INT_MAX, &policy));
	EXPECT_EQ(EFAULT, enter(THREADBOX_DECLARE, NULL));
	policy.policy_fd = policy_of(ALL, DENY).policy_fd;
	EXPECT_EQ(EBADF, enter(THREADBOX_DECLARE, &policy));
	policy.policy_fd = must(open(CONTROL "policy", O_RDONLY));
	EXPECT_EQ(EBADF, enter(THREADBOX_DECLARE, &policy));
	policy.policy_fd = must(open("/dev/null", O_RDWR));
	EXPECT_EQ(EBADF, enter(THREADBOX_DECLARE, &policy));
	policy.policy_fd = -1;
	EXPECT_EQ(EBADF, enter(THREADBOX_DECLARE, &policy));
	EXPECT_EQ(0, state().layers);
	EXPECT_EQ(0, prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
}

TEST(a_mapping_stands_for_a_descriptor)
{
	struct threadbox_enter policy = policy_of(RPATH, DENY);
	int fd = policy.policy_fd, blank = must(open(CONTROL "policy", O_RDONLY));
	char *mapping = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);

	ASSERT_NE(MAP_FAILED, mapping);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, blank, 0));
	close(fd);
	policy.policy_fd = THREADBOX_FD_MAPPED;
	EXPECT_EQ(EBADF, enter(THREADBOX_DECLARE, &policy));
	policy.policy_id = (uintptr_t)shared_memory(1);
	EXPECT_EQ(EBADF, enter(THREADBOX_DECLARE, &policy));
	policy.policy_id = (uintptr_t)mapping;
	EXPECT_EQ(0, enter(THREADBOX_DECLARE, &policy));
	EXPECT_EQ(RPATH, state().promises);
	must(munmap(mapping, 1));
	EXPECT_EQ(EBADF, enter(THREADBOX_CHECK_POLICY, &policy));
}

TEST_HARNESS_MAIN
