// SPDX-License-Identifier: MIT
/* The baseline. */

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

static void create(const char *path)
{
	CHECK(close(creat(path, 0600)) == 0);
}

CASE(baseline_can_be_left_out)
{
	struct threadbox_policy *bare = denying("");

	CHECK(threadbox_policy_apply(denying("")) == 0);
	CHECK(can_read("/etc/ld.so.cache") && !can_read("/etc/passwd") && !can_read("/etc/hosts"));
	CHECK(threadbox_policy_set(bare, "baseline", "false") == 0);
	CHECK(threadbox_policy_apply(bare) == 0 && !can_read("/etc/ld.so.cache"));
}

CASE(baseline_compiles_inside_a_sandbox)
{
	CHECK(permissions("", NULL, false) == 0);
	closefrom(3);
	CHECK(permissions("", "again", false) == 0 && can_read("/etc/ld.so.cache"));
}

CASE(baseline_grows_after_compiling)
{
	struct threadbox_policy *policy = denying("");
	char *once, *twice;

	create("settings");
	create("new");
	create("secret");
	CHECK(symlink("settings", "link") == 0 && threadbox_policy_compile(policy) == 0);
	CHECK(threadbox_baseline_add("reed", "link", NULL) == -1 && errno == EINVAL);
	CHECK(threadbox_baseline_add("read", "link", NULL) == 0);
	once = threadbox_baseline_describe();
	CHECK(threadbox_baseline_add("read", "link", NULL) == 0);
	CHECK(threadbox_baseline_add("read", "missing", NULL) == 0);
	twice = threadbox_baseline_describe();
	CHECK(strstr(once, "/settings  # ") && !strcmp(once, twice));
	CHECK(threadbox_policy_compile(policy) == 0 && rename("new", "settings") == 0);
	CHECK(threadbox_policy_apply(policy) == 0 && can_read("link") && !can_read("secret"));
	free(once);
	free(twice);
}

CASE(environment_opens_no_data)
{
	static const char *const granted[] = { "ca.pem", "0123abcd.0", "libplugin.so.1" };
	static const char *const refused[] = { "privkey.pem", "site.key", "notes.txt" };

	for (int i = 0; i < 3; i++) {
		create(granted[i]);
		create(refused[i]);
	}
	setenv("SSL_CERT_DIR", ".", 1);
	setenv("SSL_CERT_FILE", ".", 1);
	setenv("LD_LIBRARY_PATH", ".", 1);
	setenv("TZDIR", ".", 1);
	setenv("TMPDIR", ".", 1);
	CHECK(threadbox_policy_apply(denying("")) == 0);
	for (int i = 0; i < 3; i++)
		CHECK(can_read(granted[i]) && !can_read(refused[i]));
}

static bool reads_in_a_scope(const char *path)
{
	struct threadbox_scope scope;
	bool result;

	CHECK(threadbox_scope_enter(denying(""), &scope) == 0);
	result = can_read(path);
	CHECK(threadbox_scope_leave(&scope) == 0);
	return result;
}

CASE(each_owner_replaces_its_own_part_of_the_baseline)
{
	const struct threadbox_baseline_entry entries[] = {
		{ "read", "first", NULL }, { "read", "second", NULL }, { "reed", "first", NULL },
	};

	create("first");
	create("second");
	CHECK(threadbox_baseline_replace(1, &entries[0], 1) == 0);
	CHECK(threadbox_baseline_replace(2, &entries[1], 1) == 0);
	CHECK(threadbox_baseline_replace(1, &entries[1], 2) == -1 && errno == EINVAL);
	CHECK(reads_in_a_scope("first") && reads_in_a_scope("second"));
	CHECK(threadbox_baseline_replace(1, NULL, 0) == 0);
	CHECK(!reads_in_a_scope("first") && reads_in_a_scope("second"));
}

CASE(time_zones_may_be_elsewhere)
{
	create("UTC");
	create("Zone");
	setenv("TZDIR", ".", 1);
	CHECK(reads_in_a_scope("Zone"));
}
