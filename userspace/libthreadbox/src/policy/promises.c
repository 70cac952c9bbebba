// SPDX-License-Identifier: MIT
/* The names of promises and of modes. */

#include <errno.h>
#include <linux/threadbox.h>
#include <string.h>

#include "common/error.h"
#include "common/text.h"

#define SEPARATORS " \t\r\n,"
#define WORD_SHOWN 64

/* The first name of a promise is the one that is printed. */
static const struct {
	const char *name;
	uint32_t promise;
} words[] = {
	{ "rpath", THREADBOX_PROMISE_RPATH },
	{ "wpath", THREADBOX_PROMISE_WPATH },
	{ "net", THREADBOX_PROMISE_NET },
	{ "unix", THREADBOX_PROMISE_UNIX },
	{ "proc", THREADBOX_PROMISE_PROC },
	{ "threading", THREADBOX_PROMISE_THREADING },
	{ "id", THREADBOX_PROMISE_ID },
	{ "gui", THREADBOX_PROMISE_UNIX },
	{ "ipc", THREADBOX_PROMISE_UNIX },
};

static uint32_t promise_named(const char *word, size_t length)
{
	for (size_t i = 0; i < TB_COUNT(words); i++)
		if (tb_is_word(word, length, words[i].name))
			return words[i].promise;
	return 0;
}

int tb_parse_promises(const char *text, uint32_t *promises)
{
	uint32_t found = 0;

	if (!text)
		return tb_fail(EINVAL,
			       "the promise string is missing: pass \"\" to promise nothing");
	while (*(text += strspn(text, SEPARATORS))) {
		size_t length = strcspn(text, SEPARATORS);
		uint32_t promise = promise_named(text, length);

		if (!promise)
			return tb_fail(EINVAL,
				       "unknown promise \"%.*s\": the promises are rpath, wpath, "
				       "net, unix (also gui, ipc), proc, threading and id",
				       length < WORD_SHOWN ? (int)length : WORD_SHOWN, text);
		found |= promise;
		text += length;
	}
	*promises = found;
	return 0;
}

char *tb_format_promises(uint32_t promises, char text[TB_PROMISES_SIZE])
{
	char *end = text;

	*end = '\0';
	for (size_t i = 0; i < TB_COUNT(words); i++) {
		if (!(promises & words[i].promise))
			continue;
		promises &= ~words[i].promise;
		end = stpcpy(stpcpy(end, end == text ? "" : " "), words[i].name);
	}
	return text;
}

const char *tb_mode_name(uint32_t mode)
{
	static const char *const names[] = {
		[THREADBOX_MODE_KILL] = "kill",
		[THREADBOX_MODE_DENY] = "deny",
		[THREADBOX_MODE_COMPLAIN] = "complain",
	};

	return names[mode];
}
