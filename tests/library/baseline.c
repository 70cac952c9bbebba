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
	setenv("TMPDIR", ".", 1);
	CHECK(threadbox_policy_apply(denying("")) == 0);
	for (int i = 0; i < 3; i++)
		CHECK(can_read(granted[i]) && !can_read(refused[i]));
}
