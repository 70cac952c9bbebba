// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - promises and their names
 */

#include <linux/array_size.h>
#include <linux/errno.h>
#include <linux/seq_buf.h>
#include <linux/string.h>

#include "promises.h"

/* The first name of a promise is the one that is printed. */
static const struct {
	const char *name;
	u32 promise;
} words[] = {
	{ "rpath", TB_RPATH },
	{ "wpath", TB_WPATH },
	{ "net", TB_NET },
	{ "unix", TB_UNIX },
	{ "proc", TB_PROC },
	{ "threading", TB_THREADING },
	{ "id", TB_ID },
	{ "gui", TB_UNIX },
	{ "ipc", TB_UNIX },
};

static u32 promise_named(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strcasecmp(word, words[i].name))
			return words[i].promise;
	return 0;
}

/**
 * tb_parse_promises() - read a promise string
 * @text: Words separated by spaces or commas. This cuts it up as it goes.
 * @promises: Receives their THREADBOX_PROMISE_* bits.
 *
 * Return: 0, or -EINVAL for an unknown word.
 */
int tb_parse_promises(char *text, u32 *promises)
{
	const char *word;

	*promises = 0;
	while ((word = strsep(&text, " \t\r\n,"))) {
		u32 promise = promise_named(word);

		if (*word && !promise)
			return -EINVAL;
		*promises |= promise;
	}
	return 0;
}

/**
 * tb_print_promises() - print the names of promises, separated by commas
 * @out: Where to print.
 * @promises: THREADBOX_PROMISE_* bits. Others are passed over.
 */
void tb_print_promises(struct seq_buf *out, u32 promises)
{
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!(promises & words[i].promise))
			continue;
		promises &= ~words[i].promise;
		seq_buf_printf(out, "%s%s", words[i].name, promises ? "," : "");
	}
}

/**
 * tb_mode_name() - name a mode
 * @mode: THREADBOX_MODE_*.
 *
 * Return: Its name in the log.
 */
const char *tb_mode_name(u32 mode)
{
	static const char *const names[] = {
		[THREADBOX_MODE_KILL] = "kill",
		[THREADBOX_MODE_DENY] = "deny",
		[THREADBOX_MODE_COMPLAIN] = "complain",
	};

	return names[mode];
}
