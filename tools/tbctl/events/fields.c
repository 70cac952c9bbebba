// SPDX-License-Identifier: MIT
/* One line of a run, which holds only key=value fields. Unknown ones are passed over. */

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/output.h"
#include "events/event.h"

static const char *const kinds[] = {
	[EVENT_DENIED] = "denied",
	[EVENT_ALLOWED] = "allowed",
	[EVENT_DECLARED] = "declared",
	[EVENT_KILLED] = "killed",
	[EVENT_DROPPED] = "dropped",
	[EVENT_USE] = "use",
	[EVENT_NOTE] = "note",
};

static enum event_kind kind_named(const char *name)
{
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
		if (kinds[kind] && !strcmp(name, kinds[kind]))
			return kind;
	return EVENT_OTHER;
}

static const char **text_field(struct event *event, const char *key)
{
	const struct {
		const char *key, **field;
	} fields[] = {
		{ "name", &event->name },	{ "comm", &event->comm },
		{ "mode", &event->mode },	{ "layer", &event->layer },
		{ "path", &event->path },	{ "operation", &event->operation },
		{ "device", &event->device },	{ "address", &event->address },
		{ "text", &event->text },
	};

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (!strcmp(key, fields[i].key))
			return fields[i].field;
	return NULL;
}

static uint32_t *promise_field(struct event *event, const char *key)
{
	if (!strcmp(key, "promise"))
		return &event->promise;
	if (!strcmp(key, "declared"))
		return &event->declared;
	return !strcmp(key, "unless") ? &event->unless : NULL;
}

static bool take_number(struct event *event, const char *key, const char *value)
{
	char *end;
	unsigned long long number = strtoull(value, &end, 10);
	bool is_id = !strcmp(key, "pid") || !strcmp(key, "tid");

	if (is_id)
		*(*key == 'p' ? &event->pid : &event->tid) = (long)number;
	else if (!strcmp(key, "count"))
		event->dropped = number;
	else if (!strcmp(key, "id"))
		event->id = number;
	else
		return true;
	return isdigit((unsigned char)*value) && !*end && (!is_id || number <= INT_MAX);
}

/* Arguments follow each other, so each is moved back over text that has been read. */
static void take_argument(struct event *event, char *value, char **end)
{
	size_t size = strlen(value) + 1;

	if (!event->argument_count++)
		event->arguments = *end = value;
	*end = (char *)memmove(*end, value, size) + size;
}

static bool take_field(struct event *event, const char *key, const char *value)
{
	const char **text = text_field(event, key);
	uint32_t *promises = promise_field(event, key);

	if (promises)
		return !tb_parse_promises(value, promises);
	if (text)
		*text = value;
	else if (!strcmp(key, "named"))
		event->named = strcmp(value, "no");
	else if (!strcmp(key, "rules"))
		event->needs_promise = !strcmp(value, "no");
	else if (!strcmp(key, "granted"))
		event->granted = !strcmp(value, "yes");
	else
		return take_number(event, key, value);
	return true;
}

static bool is_whole(const struct event *event)
{
	bool has_sandbox = event->name && event->comm && event->mode && event->layer;

	switch (event->kind) {
	case EVENT_DENIED:
	case EVENT_ALLOWED:
		return has_sandbox && event->operation;
	case EVENT_DECLARED:
		return has_sandbox;
	case EVENT_USE:
		return event->operation;
	case EVENT_NOTE:
		return event->text;
	default:
		return true;
	}
}

static bool take_fields(char *rest, struct event *event)
{
	bool follows_argument = false;
	char *arguments_end = NULL;

	while (rest) {
		char *value = strsep(&rest, " ");
		const char *key = strsep(&value, "=");
		bool is_argument = !strcmp(key, "argument");

		if (!value || !event_unescape(value))
			return false;
		if (is_argument && event->argument_count && !follows_argument)
			return false;
		if (is_argument)
			take_argument(event, value, &arguments_end);
		else if (!take_field(event, key, value))
			return false;
		follows_argument = is_argument;
	}
	return is_whole(event);
}

void event_parse_run(char *line, struct event *event)
{
	const char *kind = event_take_detail(&line, "event");

	/* The module of the first release words a run's lines as it does those of its log. */
	if (!kind) {
		event_parse(line, event);
		return;
	}
	*event = (struct event){ .kind = kind_named(kind), .named = true };
	if (!take_fields(*line ? line : NULL, event))
		*event = (struct event){ .kind = EVENT_BROKEN };
}
