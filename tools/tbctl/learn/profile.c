// SPDX-License-Identifier: MIT
/* Sorting events into profiles. This runs for every event, so it has to be quick. */

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <threadbox_tool.h>

#include "common/output.h"
#include "learn/profile.h"
#include "learn/rules.h"

#define FORBIDDEN_SHOWN 16

const char *const rule_names[RULE_KINDS] = { "read", "write", "connect", "bind" };

static int compare_uses(const void *a, const void *b)
{
	return strcmp(((const struct use *)a)->target, ((const struct use *)b)->target);
}

static struct use *find_use(const struct uses *uses, const char *target)
{
	struct use key = { .target = (char *)target };
	struct use **found = tfind(&key, &uses->index, compare_uses);

	return found ? *found : NULL;
}

unsigned int uses_of(const struct uses *uses, const char *target)
{
	const struct use *use = find_use(uses, target);

	return use ? use->kinds : 0;
}

static void add_use(struct uses *uses, const char *target, unsigned int kind, uint32_t unless)
{
	struct use *use = find_use(uses, target);

	if (!use) {
		use = allocated(malloc(sizeof(*use)));
		*use = (struct use) { allocated(strdup(target)), unless, 0, uses->first };
		uses->first = use;
		allocated(tsearch(use, &uses->index, compare_uses));
	}
	use->kinds |= kind;
	use->unless &= unless;
}

static unsigned int kind_of(const struct event *event)
{
	static const struct {
		const char *operation;
		unsigned int kind;
	} kinds[] = {
		{ "create", USE_CREATE }, { "mkdir", USE_ENTRY }, { "symlink", USE_ENTRY },
		{ "link", USE_ENTRY }, { "rename", USE_ENTRY }, { "unlink", USE_ENTRY },
		{ "rmdir", USE_ENTRY }, { "connect", USE_CONNECT }, { "send", USE_SEND },
		{ "bind", USE_BIND }, { "listen", USE_LISTEN },
	};

	if (event->promise == THREADBOX_PROMISE_RPATH)
		return USE_READ;
	for (size_t i = 0; event->operation && i < sizeof(kinds) / sizeof(*kinds); i++)
		if (!strcmp(event->operation, kinds[i].operation))
			return kinds[i].kind;
	return event->promise == THREADBOX_PROMISE_WPATH ? USE_WRITE : 0;
}

/* This and the next return false if no rule can grant the use. */
static bool note_file(struct profile *profile, const struct event *event)
{
	char *path = event->path ? event_full_path(event) : NULL;
	bool known = path && *path == '/';

	if (known)
		add_use(&profile->files, path, kind_of(event), event->unless);
	free(path);
	return known;
}

static bool note_socket(struct profile *profile, const struct event *event)
{
	const char *target = event->path;
	unsigned int kind = kind_of(event);

	if (!event->address && !event->path)
		return !(kind & (USE_BIND | USE_CONNECT));
	if (event->promise == THREADBOX_PROMISE_NET && event->address) {
		add_use(&profile->inet, event->address, kind, 0);
		return true;
	}
	if (!target) {
		if (strncmp(event->address, "unix:", strlen("unix:")))
			return false;
		target = event->address + strlen("unix:");
		/* The next line has the real path. */
		if (kind == USE_BIND && *target != '@')
			return true;
	}
	add_use(&profile->local, target, kind, 0);
	return true;
}

static void note_forbidden(struct profile *profile, const struct event *event)
{
	if (profile->forbidden.count >= FORBIDDEN_SHOWN)
		return;
	strings_add(&profile->forbidden, event_describe(event));
	strings_sort_unique(&profile->forbidden);
}

static void note(const struct lesson *lesson, struct profile *profile, const struct event *event)
{
	/* The log has a promise's first use alone, so a later one may have had no excuse. */
	uint32_t unless = lesson->from_log ? 0 : event->unless;
	int index = ffs((int)event->promise) - 1;
	char **example;

	if (!event->promise) {
		note_forbidden(profile, event);
		return;
	}
	if (unless) {
		example = &profile->excusable[index][__builtin_ctz(unless)];
	} else {
		example = &profile->examples[index];
		profile->used |= event->promise;
	}
	if (!*example)
		*example = event_describe(event);
	if (!lesson->with_rules)
		return;
	if (event->needs_promise || !(event->promise & (FILE_PROMISES | SOCKET_PROMISES)) ||
	    !((event->promise & FILE_PROMISES) ? note_file : note_socket)(profile, event))
		profile->beyond_rules |= event->promise;
}

static int compare_profiles(const void *left, const void *right)
{
	const struct profile *a = left, *b = right;

	return a->named != b->named ? a->named - b->named : strcmp(a->name, b->name);
}

static struct profile *sandbox_of(struct lesson *lesson, const struct event *event)
{
	struct profile key = { .name = (char *)(event->name ?: ""), .named = event->named };
	struct profile **found = tfind(&key, &lesson->sandbox_index, compare_profiles);
	struct profile *sandbox;

	if (found)
		return *found;
	sandbox = allocated(malloc(sizeof(*sandbox)));
	*sandbox = key;
	sandbox->name = allocated(strdup(key.name));
	allocated(tsearch(sandbox, &lesson->sandbox_index, compare_profiles));
	(lesson->last ?: &lesson->command)->next = sandbox;
	lesson->last = sandbox;
	return sandbox;
}

void learn_event(const struct event *event, void *context)
{
	struct lesson *lesson = context;
	struct profile *sandbox;
	bool of_run;

	if (event->kind == EVENT_DROPPED)
		lesson->dropped += event->dropped;
	if (event->kind == EVENT_BROKEN || (event->kind == EVENT_FOREIGN && !lesson->from_log))
		lesson->broken++;
	if (event->kind != EVENT_ALLOWED && event->kind != EVENT_DENIED &&
	    event->kind != EVENT_DECLARED)
		return;
	lesson->lines++;
	/* Nothing inside a learning run enforces. */
	if (event->kind == EVENT_DENIED && !lesson->from_log) {
		lesson->refusal = lesson->refusal ?: event_describe(event);
		return;
	}
	of_run = event->layer && !strcmp(event->layer, "run");
	if (event->kind != EVENT_DECLARED && (of_run || lesson->from_log))
		note(lesson, &lesson->command, event);
	if (of_run)
		return;
	sandbox = sandbox_of(lesson, event);
	sandbox->declared |= event->declared;
	if (event->kind != EVENT_DECLARED)
		note(lesson, sandbox, event);
}

static void settle_promises(struct profile *profile)
{
	/* Downwards, since a use of wpath that lacks its excuse may excuse one of rpath. */
	for (int index = PROMISE_COUNT - 1; index >= 0; index--) {
		for (int excuse = 0; excuse < PROMISE_COUNT; excuse++) {
			char *example = profile->excusable[index][excuse];

			if (!example || profile->used & (1U << excuse))
				continue;
			profile->used |= 1U << index;
			profile->examples[index] = profile->examples[index] ?: example;
		}
	}
	profile->promises = profile->used;
}

void learn_settle(struct lesson *lesson)
{
	for (struct profile *profile = &lesson->command; profile; profile = profile->next) {
		settle_promises(profile);
		if (!lesson->with_rules)
			continue;
		learn_address_rules(lesson, profile);
		learn_path_rules(lesson, profile);
		for (int kind = 0; kind < RULE_KINDS; kind++)
			strings_sort_unique(&profile->rules[kind]);
	}
}
