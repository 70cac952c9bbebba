/* SPDX-License-Identifier: MIT */
/* Linux 6.12.122 has Landlock tests that call this helper, and lacks the helper. */
#define drop_access_rights(metadata, attr) \
	enforce_ruleset(metadata, landlock_create_ruleset(attr, sizeof(*(attr)), 0))
