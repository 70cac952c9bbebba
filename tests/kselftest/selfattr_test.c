// SPDX-License-Identifier: GPL-2.0-only
/* lsm_get_self_attr() describes a confined thread. */
#include "common.h"

/* The C library's headers may be older than these. */
#define GET_SELF_ATTR	459
#define ATTR_CURRENT	100
#define ATTR_EXEC	101
#define FLAG_SINGLE	1
#define THREADBOX_ID	190

static struct {
	__u64 id, flags, size, text_size;
	char text[2048];
} context;

/* Returns 0 or an error. */
static int ask(unsigned int attribute, __u32 *size)
{
	context.id = THREADBOX_ID;
	return error_of(syscall(GET_SELF_ATTR, attribute, &context, size, FLAG_SINGLE));
}

TEST(an_unconfined_thread_has_no_attribute)
{
	EXPECT_EQ(EOPNOTSUPP, ask(ATTR_CURRENT, &(__u32){ sizeof(context) }));
}

TEST(a_confined_thread_is_described)
{
	must(-write_text(CONTROL "debug", "a b"));
	must(-promise("rpath net"));
	ASSERT_EQ(0, ask(ATTR_CURRENT, &(__u32){ sizeof(context) }));
	EXPECT_STREQ("mode=kill promises=rpath,net layers=1 scopes=0 ceilings=0 name=a\\x20b",
		     context.text);
	EXPECT_EQ(strlen(context.text) + 1, context.text_size);
	EXPECT_EQ(EOPNOTSUPP, ask(ATTR_EXEC, &(__u32){ sizeof(context) }));
}

TEST(a_small_buffer_is_told_the_size)
{
	__u32 size = 40;

	confine(0, DENY);
	ASSERT_EQ(E2BIG, ask(ATTR_CURRENT, &size));
	EXPECT_EQ(0, ask(ATTR_CURRENT, &size));
}

TEST_HARNESS_MAIN
