// SPDX-License-Identifier: GPL-2.0-only
/* The second tier of rules, and the kinds of rule that are made for it. */
#include "tree.h"

static struct threadbox_path_rule *base(unsigned int access, const char *pattern,
					unsigned int flags)
{
	make_file("ro/a.py");
	make_file("ro/a.py.env");
	make_file("ro/sub/b.py");
	must(symlink("file", "ro/link.py"));
	in_baseline();
	return grant(access, "ro", pattern, flags);
}

static void when(unsigned int condition)
{
	base(READ, NULL, 0)->when = condition;
}

static void quiet(unsigned int access)
{
	struct threadbox_path_rule *rule = base(access, NULL, 0);

	rule->kind = THREADBOX_RULE_QUIET;
	rule->error = EACCES;
}

static void collecting(bool on)
{
	must(prctl(PR_THREADBOX, THREADBOX_SET_COLLECTING, on, 0, 0));
}

static char long_name[sizeof("ro/") + NAME_MAX] = "ro/";

/* The rule given last is tried first, and each of these fails only at its last letter. */
static void behind_costly_patterns(const char *pattern)
{
	static char costly[NAME_MAX / 2];

	memset(long_name + strlen("ro/"), 'a', NAME_MAX);
	make_file(long_name);
	/* No run of plain characters tells these apart from a pattern that would match. */
	memset(costly, '?', sizeof(costly) - 1);
	costly[0] = '*';
	memcpy(costly + sizeof(costly) - sizeof("[b]"), "[b]", sizeof("[b]"));
	base(READ, pattern, 0);
	for (int i = 0; i < scaled(40000); i++)
		grant(READ, "ro", costly, 0);
}

ALLOWED(pattern, base(READ, "*.py", 0), read_file("ro/sub/b.py"));
STOPPED(pattern_other_name, base(READ, "*.py", 0), read_file("ro/file"));
STOPPED(pattern_is_whole, base(READ, "*.py", 0), read_file("ro/a.py.env"));
STOPPED(pattern_sees_the_target, base(READ, "*.py", 0), read_file("ro/link.py"));
STOPPED(pattern_is_no_write, base(READ, "*.py", 0), write_file("ro/a.py"));
QUIET(rename_into_pattern, (promising(WPATH), base(READ, "*.py", 0)),
	rename("ro/file", "ro/new.py"), EXDEV);
QUIET(link_into_pattern, (promising(WPATH), base(READ, "*.py", 0)),
	link("out/file", "ro/new.py"), EXDEV);
QUIET(directory_into_pattern, (promising(WPATH), make_file("out/c.py"), base(READ, "*.py", 0)),
	rename("out", "ro/new"), EXDEV);
QUIET(directory_named_like_a_pattern,
	(promising(WPATH), must(mkdir("ro/x.py", 0755)), make_file("ro/x.py/secret"),
	 base(READ, "*.py", 0), grant(READ, "out", NULL, 0)),
	rename("ro/x.py", "out/readable"), EXDEV);
ALLOWED(list_only, base(LIST, NULL, 0), list("ro/sub"));
STOPPED(list_is_no_read, base(LIST, NULL, 0), read_file("ro/file"));
STOPPED(read_is_no_list, base(READ, NULL, 0), list("ro/sub"));
ALLOWED(shallow, base(READ, NULL, SHALLOW), read_file("ro/file"));
STOPPED(shallow_goes_no_deeper, base(READ, NULL, SHALLOW), read_file("ro/sub/file"));
ALLOWED(when_promised, (promising(NET), when(NET | UNIX)), read_file("ro/file"));
ALLOWED(when_rules_stand_in, (address_rule(CONNECT, "127.0.0.1", 80), when(NET)),
	read_file("ro/file"));
STOPPED(when_not_promised, (promising(UNIX), when(NET)), read_file("ro/file"));
ALLOWED(when_collecting, when(THREADBOX_WHEN_COLLECTING), (collecting(true), read_file("ro/file")));
STOPPED(when_done_collecting, when(THREADBOX_WHEN_COLLECTING),
	(collecting(true), collecting(false), read_file("ro/file")));
QUIET(quiet_read, quiet(READ), read_file("ro/file"), EACCES);
QUIET(quiet_write, quiet(WRITE), mkdir("ro/new", 0755), EACCES);
STOPPED(quiet_is_for_its_access, quiet(READ), write_file("ro/file"));
STOPPED(quiet_is_for_its_place, quiet(READ), read_file("out/file"));
ALLOWED(rule_beats_quiet, (may_read("ro"), quiet(READ)), read_file("ro/file"));
ALLOWED(promise_beats_quiet, (promising(RPATH), quiet(READ)), read_file("ro/file"));
STOPPED(hide_beats_baseline, (hide("ro/sub"), base(READ, NULL, 0)), read_file("ro/sub/file"));
STOPPED(outer_hide_beats_baseline, (hide("."), base(READ, NULL, 0)), read_file("ro/file"));
ALLOWED(newer, (promising(WPATH), base(READ, NULL, THREADBOX_PATH_NEWER)),
	(must(write_file("ro/new")), read_file("ro/new")));
STOPPED(older, (promising(WPATH), base(READ, NULL, THREADBOX_PATH_NEWER), usleep(50000)),
	read_file("ro/file"));
STOPPED(costly_patterns_are_given_up, behind_costly_patterns("a*"), read_file(long_name));
ALLOWED(costly_patterns_spare_plain_rules, behind_costly_patterns(NULL), read_file(long_name));

TEST(collecting_ends_at_exec)
{
	enter_empty_directory();
	prepare_world();
	promising(PROC);
	policy_draft.attr.flags = THREADBOX_POLICY_INHERIT;
	when(THREADBOX_WHEN_COLLECTING);
	confine_by_rules(DENY);
	EXPECT_EQ(0, IN_CHILD((collecting(true), error_of(open("ro/file", O_RDONLY)))));
	EXPECT_EQ(EPERM, IN_CHILD((collecting(true), exec_and("read", "ro/file"))));
}

TEST_HARNESS_MAIN
