// SPDX-License-Identifier: MIT
/* The JSON lines of --events. */

#include <stdlib.h>
#include <string.h>

#include "common/json.h"
#include "common/output.h"
#include "observer/record.h"

static const char *operation_of(const struct event *event)
{
	if (event->promise == THREADBOX_PROMISE_PROC)
		return "exec";
	if (event->promise == THREADBOX_PROMISE_RPATH)
		return "read";
	if (event->promise == THREADBOX_PROMISE_WPATH)
		return "write";
	return strcmp(event->operation, "bind") && strcmp(event->operation, "listen") ? "connect" :
											"bind";
}

static char *target_of(const struct event *event)
{
	char *path = event_full_path(event), *target;

	if (!event->address)
		return path ?: formatted("%s", "");
	target = path ? formatted("unix:%s", path) : formatted("%s", event->address);
	free(path);
	return target;
}

/* An open that makes its file is judged twice, and is one event. */
static bool repeats_creation(struct recorder *recorder, const struct event *event,
			     const char *target)
{
	bool repeats = recorder->created && recorder->creator == event->pid &&
		       !strcmp(event->operation, "write") && !strcmp(recorder->created, target);

	free(recorder->created);
	recorder->created = strcmp(event->operation, "create") ? NULL : formatted("%s", target);
	recorder->creator = event->pid;
	return repeats;
}

static void write_record(FILE *out, const struct event *event, const char *target, uint64_t id)
{
	struct json json = { .out = out, .keeps_bytes = true };

	json_begin_object(&json, NULL);
	json_text(&json, "operation", operation_of(event));
	json_text(&json, "target", target);
	if (event->promise == THREADBOX_PROMISE_PROC) {
		const char *argument = event->arguments;

		json_begin_array(&json, "argv");
		for (size_t i = 0; i < event->argument_count; i++, argument += strlen(argument) + 1)
			json_text(&json, NULL, argument);
		json_end_array(&json);
	} else {
		json_null(&json, "argv");
	}
	json_integer(&json, "pid", event->pid);
	if (id)
		json_integer(&json, "id", id);
	json_end_object(&json);
}

void record_use(struct recorder *recorder, FILE *out, const struct event *event, bool is_answered)
{
	char *target = target_of(event);

	if (!repeats_creation(recorder, event, target))
		write_record(out, event, target, is_answered ? event->id : 0);
	free(target);
}

void record_end(FILE *out, uint64_t id)
{
	struct json json = { .out = out };

	json_begin_object(&json, NULL);
	json_text(&json, "operation", "end");
	json_integer(&json, "id", id);
	json_end_object(&json);
}
