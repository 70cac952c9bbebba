// SPDX-License-Identifier: MIT
/* The input as resolv.conf, which may open only port 53 of single hosts, and as mountinfo. */

#include <string.h>

#include "events/event.h"
#include "fake_system.h"
#include "fuzz.h"
#include "policy/policy.h"

static void check_resolvers(void)
{
	struct threadbox_policy *policy = threadbox_policy_new("", NULL);

	CHECK(threadbox_policy_set(policy, "bind", "host.test:80") == 0);
	for (size_t i = 1; i < policy->rules.address_count; i++) {
		const struct threadbox_address_rule *match = &policy->rules.addresses[i].match;

		CHECK(match->access == THREADBOX_ACCESS_CONNECT);
		CHECK(match->port == 53 && !match->flags);
		CHECK(match->length == (match->family == AF_INET ? 32 : 128));
	}
	threadbox_policy_free(policy);
}

static void check_mounts(const uint8_t *data, size_t size)
{
	const struct event event = { .device = "8:1", .path = "/srv/data" };
	char *path = event_full_path(&event);
	/* Only a mount of the file itself gives it another name. */
	bool may_be_renamed = memmem(data, size, "/srv/data ", 10) || memchr(data, '\\', size);

	CHECK(!path || may_be_renamed || same_text(strrchr(path, '/'), "/data"));
	free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fake_contents(data, size);
	check_resolvers();
	check_mounts(data, size);
	return 0;
}
