// SPDX-License-Identifier: MIT
/* Writing a policy out, and narrowing it. */

#include <stdio.h>
#include <stdlib.h>

#include "support.h"

static const char every_option[] =
	"version = 1\n"
	"name = \"A \\\"name\\\"\"\n"
	"promises = proc threading\n"
	"on_violation = deny\n"
	"complain = true\n"
	"inherit = true\n"
	"baseline = false\n"
	"read = /usr\n"
	"write = /tmp\n"
	"execute = /usr/bin\n"
	"hide = /etc/passwd\n"
	"bind = unix:/a*\n"
	"connect = unix:/tmp\n"
	"connect = 10.0.0.0/8:443\n"
	"bind = [fd00::/8]:*\n"
	"connect = *:80\n"
	"connect = unix:@bus\n";

CASE(a_policy_is_written_as_it_was_read)
{
	FILE *file = fopen("policy", "w");
	char *text;

	CHECK(file && fputs(every_option, file) >= 0 && fclose(file) == 0);
	text = threadbox_policy_text(threadbox_policy_load("policy"));
	CHECK(text && !strcmp(text, every_option));
	free(text);
	CHECK(!threadbox_policy_text(NULL) && errno == EINVAL);
}

CASE(narrowing_refuses_what_could_widen)
{
	static const char *const wider[][2] = {
		{ "promises", "net" }, { "on_violation", "deny" }, { "complain", "true" },
		{ "inherit", "false" }, { "baseline", "true" }, { "read", "/" }, { "write", "/" },
		{ "execute", "/" }, { "connect", "*:*" }, { "bind", "*:*" },
	};
	struct threadbox_policy *policy = threadbox_policy_new("proc", NULL);
	char *text;

	for (size_t i = 0; i < sizeof(wider) / sizeof(*wider); i++) {
		CHECK(threadbox_policy_narrow(policy, wider[i][0], wider[i][1]) == -1);
		CHECK(errno == EINVAL && strstr(threadbox_error(), "could allow more"));
	}
	CHECK(threadbox_policy_narrow(policy, "hide", "/etc") == 0);
	CHECK(threadbox_policy_narrow(policy, "baseline", "false") == 0);
	text = threadbox_policy_text(policy);
	CHECK(text &&
	      !strcmp(text, "version = 1\npromises = proc\nbaseline = false\nhide = /etc\n"));
	free(text);
}
