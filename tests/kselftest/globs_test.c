// SPDX-License-Identifier: GPL-2.0-only
/* Among many patterns, the index finds each one that matches, as trying them all would. */
#include <fnmatch.h>

#include "common.h"
#include "rules.h"

#define NAMES		120
#define PATTERNS	12

static const char *names[NAMES], *patterns[PATTERNS];

static const char *join_some(const char *const *pieces, size_t count, int most)
{
	const char *text = "";

	for (int i = random() % most; i >= 0; i--)
		text = format("%s%s", text, pieces[random() % count]);
	return text;
}

static bool any_matches(const char *name)
{
	for (int i = 0; i < PATTERNS; i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

static void hide_by_name(const char *pattern)
{
	struct threadbox_path_rule *rule = hide(".");

	promising(RPATH);
	rule->pattern = (uintptr_t)pattern;
	rule->flags = THREADBOX_PATH_NAMES;
}

static void grant_by_name(const char *pattern)
{
	grant(READ, ".", pattern, 0);
}

static void compare(struct __test_metadata *_metadata, void (*add_rule)(const char *), int if_match)
{
	static const char *const letters[] = { "a", "b", "ab", "c", "]", "*", "\xe9" };
	static const char *const pieces[] = {
		"a", "b", "ab", "c", "\xe9", "*", "*", "?", "[ab]", "[!a]", "[]c]", "[a-b]", "\\**",
	};
	int matched = 0, asked = 0;

	enter_empty_directory();
	must(-write_text(LOG_BURST, "1"));
	srandom(setting("THREADBOX_SEED", 1));
	for (int i = 0; i < NAMES; i++) {
		names[i] = join_some(letters, ARRAY_SIZE(letters), 6);
		make_file(names[i]);
	}
	for (int round = 0; round < scaled(40 * setting("THREADBOX_ROUNDS", 1)); round++) {
		__u64 token;

		for (int i = 0; i < PATTERNS; i++) {
			patterns[i] = format("%s%s", join_some(pieces, ARRAY_SIZE(pieces), 3),
					     join_some(pieces, ARRAY_SIZE(pieces) - 1, 2));
			add_rule(patterns[i]);
		}
		token = scope_from(finish_policy(DENY));
		for (int i = 0; i < NAMES; i++, asked++) {
			int fd = open(names[i], O_RDONLY);

			matched += any_matches(names[i]);
			ASSERT_EQ(any_matches(names[i]) ? if_match : EPERM - if_match, error_of(fd))
				TH_LOG("for %s in round %d", names[i], round);
			close(fd);
		}
		must(-leave(token));
	}
	EXPECT_TRUE(matched && matched < asked);
	must(-write_text(LOG_BURST, "100000"));
}

TEST(a_grant_covers_what_it_matches)
{
	compare(_metadata, grant_by_name, 0);
}

TEST(a_hide_rule_covers_what_it_matches)
{
	compare(_metadata, hide_by_name, EPERM);
}

/* Tried one by one, so many would spend the budget, and the file would be hidden. */
TEST(patterns_that_a_name_cannot_match_cost_nothing)
{
	const char *name = format("%0250d", 0);

	enter_empty_directory();
	make_file(name);
	make_file("my-secret7-file");
	for (int i = 0; i < scaled(THREADBOX_RULES_MAX); i++)
		hide_by_name(format("**/*secret%d-*", i));
	confine_by_rules(DENY);
	EXPECT_EQ(0, error_of(open(name, O_RDONLY)));
	EXPECT_EQ(EPERM, error_of(open("my-secret7-file", O_RDONLY)));
}

TEST_HARNESS_MAIN
