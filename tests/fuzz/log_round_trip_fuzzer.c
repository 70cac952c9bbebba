// SPDX-License-Identifier: MIT
/*
 * What the module logs, tbctl reads back: no name, path or address forges a line or a detail.
 * The input is five bytes of choices, then a name, a comm, a socket and a path, separated by NULs.
 */

#include <limits.h>
#include <linux/threadbox.h>
#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "common/output.h"
#include "common/text.h"
#include "fuzz.h"
#include "module.h"

#define CHOOSE(choices, byte) (choices)[(byte) % TB_COUNT(choices)]

static const char *const prefixes[] = {
	"", "[    1.500000] ", "<4>[    1.500000][  T6] ",
	"kern  :warn  : [Fri Dec 25 10:00:00 2026] ", "Dec  5 10:00:00 host kernel: ",
	"2026-12-25T10:00:00+00:00 host kernel: [    1.500000] ",
};

/* Somebody else's line, which quotes the module's. */
static const char *const quotes[] = {
	"[    1.500000] usb 1-1: Product: ", "[    1.500000] [drm] ",
	"Dec 25 10:00:00 host app[7]: ", "Dec 25 10:00:00 host kernel: audit: ",
};

static char *take_at_most(size_t length, struct input *input)
{
	char *text = take_text(input);

	text[strnlen(text, length)] = '\0';
	return text;
}

static uint32_t one_promise_or_none(unsigned int choice)
{
	return (1U << choice % 8) & THREADBOX_PROMISE_ALL;
}

static void choose_sandbox(struct event *event, struct input *input)
{
	static const char *const modes[] = { "kill", "deny", "complain" };
	static const char *const layers[] = { "thread", "scope", "ceiling", "run" };
	uint8_t choice = take_byte(input);

	event->mode = CHOOSE(modes, choice);
	event->layer = CHOOSE(layers, choice);
	event->pid = INT_MAX - choice;
	event->tid = choice;
	event->declared = take_byte(input) & THREADBOX_PROMISE_ALL;
}

static void choose_use(struct event *event, uint8_t promises, uint8_t flags)
{
	static const char *const operations[] = { "read", "list", "listen", "unheard_of" };

	event->kind = same_text(event->mode, "complain") ? EVENT_ALLOWED : EVENT_DENIED;
	event->promise = one_promise_or_none(promises);
	event->unless = one_promise_or_none(promises / 8);
	event->operation = CHOOSE(operations, promises / 64);
	event->granted = event->kind == EVENT_ALLOWED && flags & 2;
	event->needs_promise = flags & 4;
	event->device = event->path && flags & 8 ? "254:17" : NULL;
}

/* Frees @line. */
static void check_read_back(void (*parse)(char *, struct event *), char *line,
			    const struct event *told)
{
	struct event heard;

	parse(line, &heard);
	CHECK(heard.kind == told->kind && heard.pid == told->pid && heard.tid == told->tid);
	CHECK(heard.promise == told->promise && heard.declared == told->declared);
	CHECK(heard.unless == told->unless && heard.needs_promise == told->needs_promise);
	CHECK(heard.granted == told->granted && heard.named == told->named);
	CHECK(same_text(heard.name, told->name) && same_text(heard.comm, told->comm));
	CHECK(same_text(heard.mode, told->mode) && same_text(heard.layer, told->layer));
	CHECK(same_text(heard.operation, told->operation));
	CHECK(same_text(heard.address, told->address));
	CHECK(same_text(heard.path, told->path) && same_text(heard.device, told->device));
	free(line);
}

static void check_foreign(const char *quote, const char *message)
{
	char *line = formatted("%sthreadbox: %s", quote, message);
	struct event heard;

	event_parse(line, &heard);
	CHECK(heard.kind == EVENT_FOREIGN);
	free(line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	uint8_t prefix = take_byte(&input), promises = take_byte(&input), flags = take_byte(&input);
	struct event event = { .kind = EVENT_DECLARED };
	char *name, *comm, *socket, *address, *path, *message;

	choose_sandbox(&event, &input);
	name = take_at_most(THREADBOX_NAME_SIZE - 1, &input);
	comm = take_at_most(15, &input);
	socket = take_at_most(108, &input);
	address = formatted("unix:%s", socket);
	path = take_at_most(PATH_MAX - 1, &input);
	event.named = *name;
	event.name = *name ? name : comm;
	event.comm = comm;
	if (flags & 1) {
		event.address = *socket ? address : NULL;
		event.path = *path ? path : NULL;
		choose_use(&event, promises, flags);
	}
	message = kernel_line(&event, false);
	for (const char *next = message; *next; next++)
		CHECK(*next >= ' ' && *next <= '~');
	check_read_back(event_parse, formatted("%sthreadbox: %s", CHOOSE(prefixes, prefix), message),
			&event);
	check_read_back(event_parse_run, kernel_line(&event, true), &event);
	check_foreign(CHOOSE(quotes, prefix), message);
	free(message);
	free(name);
	free(comm);
	free(socket);
	free(address);
	free(path);
	return 0;
}
