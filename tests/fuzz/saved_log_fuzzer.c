// SPDX-License-Identifier: MIT
/* Saved logs: an event is whole or has nothing in it, and is safe to show. */

#include <limits.h>
#include <string.h>

#include "common/escape.h"
#include "common/json.h"
#include "common/output.h"
#include "fake_system.h"
#include "fuzz.h"
#include "learn/io.h"

/* With nothing to learn from, tbctl would exit. */
#define FIRST_LINE "threadbox: 1 lines dropped\n"

/* Whatever @raw holds, it becomes one string of ASCII that nothing in it can end. */
static void check_json_string(const char *raw)
{
	char *text = NULL, *next;
	size_t size;
	struct json json = { .out = allocated(open_memstream(&text, &size)) };

	json_text(&json, NULL, raw);
	CHECK(!fclose(json.out) && *text == '"');
	for (next = text + 1; *next != '"'; next += *next == '\\' ? 2 : 1)
		CHECK(*next >= ' ' && *next <= '~');
	CHECK(next == text + size - 1);
	free(text);
}

static void check_sandbox(const struct event *event)
{
	char *name;

	CHECK(event->name && event->comm && event->mode && event->layer);
	CHECK(!(event->declared & ~THREADBOX_PROMISE_ALL));
	name = as_text(event->name);
	CHECK(!has_control(name));
	free(name);
	check_json_string(event->name);
}

static void check_use(const struct event *event)
{
	char *words = event_describe(event);

	/* Learning indexes its tables by these bits. */
	CHECK(__builtin_popcount(event->promise) <= 1 && event->promise <= THREADBOX_PROMISE_ALL);
	CHECK(__builtin_popcount(event->unless) <= 1 && event->unless <= THREADBOX_PROMISE_ALL);
	CHECK(event->operation && *event->operation);
	CHECK(event->path || !event->device);
	CHECK(event->kind == EVENT_ALLOWED || !event->granted);
	CHECK(!has_control(words));
	free(words);
}

/* In place of tbctl's, which keeps what it learns until it exits. */
void learn_event(const struct event *event, void *context)
{
	struct findings *findings = context;
	bool is_use = event->kind == EVENT_ALLOWED || event->kind == EVENT_DENIED;

	findings->lines++;
	/* A total that wrapped round to 0 would make the log pass for complete. */
	CHECK(!__builtin_add_overflow(findings->dropped, event->dropped, &findings->dropped));
	CHECK(event->pid >= 0 && event->pid <= INT_MAX && event->tid >= 0 && event->tid <= INT_MAX);
	if (is_use || event->kind == EVENT_DECLARED)
		check_sandbox(event);
	else
		CHECK(!event->name && !event->declared);
	if (is_use)
		check_use(event);
	else
		CHECK(!event->promise && !event->operation && !event->path && !event->address);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *log = allocated(malloc(sizeof(FIRST_LINE) + size));
	char *line = take_text(&(struct input){ data, size });
	struct findings findings = { .from_log = true };
	struct event event;

	memcpy(stpcpy(log, FIRST_LINE), data, size);
	fake_contents(log, strlen(FIRST_LINE) + size);
	learn_from_log(&findings, "saved.log");
	/* Once more by itself, so that reading past its end leaves the allocation. */
	event_parse(line, &event);
	learn_event(&event, &findings);
	free(line);
	line = allocated(strndup((const char *)data, size));
	event_parse_run(line, &event);
	free(line);
	free(log);
	return 0;
}
